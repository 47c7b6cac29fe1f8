"""The forecaster of series of values: a row's forecast is its series' level, with the season and the row's effects.

A series' *unit* is its recent mean, so that seasons, drifts and effects are shares which series of any size can have in
common. A target that can be negative has no such size. All its series then have one fixed unit, and the parts add up.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history import names
from tdgbench.features.history.averages import ratio, smoothing_rate
from tdgbench.features.history.batch import Batch
from tdgbench.features.history.effects import Effects
from tdgbench.features.history.inputs import UsualInputs
from tdgbench.features.history.jumps import Jumps
from tdgbench.features.history.seasons import Seasons
from tdgbench.features.history.smoothing import SEASON_MIXES, USUAL_MIX, Smoothers

LAGS = ("lag 1", "lag 2", "lag 3")
MEANS = {"short mean": 3, "middle mean": 1, "long mean": 0}  # Each is the level at this place among the level rates.
FORECASTS = (names.LAST_VALUE, names.LAST_SEASON, *LAGS, *MEANS, names.SMOOTHED)  # The columns in the target's units.

MEAN_RATE = 0.15
FULL_PERIOD = 0.6  # A period counts in full if it has this share of its series' usual rows.
MOST_PRECISION = 4.0  # The error of a period's mean counts by the root of its rows, up to this factor.
LEAST_SEASON = 0.1  # Dividing a value by a smaller seasonal factor would blow its noise up.

ERROR_RATE = 0.1
FIRST_ERROR = 0.3  # The shared error, in units, before any is known.
SHARED_ERROR_PERIODS = 3  # The weight of the shared error in a series' scale.
DORMANT_UNIT = (
    0.3  # A series that has stopped may start again, so its scale's unit keeps this share of its lifetime mean.
)
LEAST_SCALE = 1e-3  # In units.
ZERO_SERIES_SCALE = 0.1  # The scale of a series that has only been 0, as a share of the pooled deviation.


@dataclass(eq=False)
class ValueForecaster:
    """Learns one period after another, and forecasts the rows of any later period."""

    inputs: UsualInputs
    effects: Effects
    seasons: Seasons
    smoothers: Smoothers
    jumps: Jumps
    fixed_unit: float | None

    # These have one entry for each series.
    periods_seen: np.ndarray
    last_period: np.ndarray
    usual_rows: np.ndarray  # The moving mean of a period's number of rows.
    recent_mean: np.ndarray  # The moving mean of the values, in which a row that a switch moved far hardly counts.
    lifetime_mean: np.ndarray
    usual_error: np.ndarray  # The moving mean of the forecasts' absolute errors.
    lags: np.ndarray  # (series, lags) The newest values first, without their season and effects.
    last_value: np.ndarray  # The newest period's mean, as it came.
    last_by_phase: np.ndarray  # (series, phases)
    last_by_slot: np.ndarray  # (series, slots)

    # These describe all series together.
    pooled_median: float  # Of the newest period.
    pooled_deviation: float
    shared_error: float = FIRST_ERROR  # In units.
    error_periods: int = 0  # The number of periods behind the shared error.

    @classmethod
    def blank(cls, inputs: UsualInputs, phases: int, slot_count: int, y: np.ndarray) -> Self:
        """Return a forecaster that has learnt nothing. The sources' labels `y` set the unit and the pooled values."""
        series_count = len(inputs.means)
        deviation = float(y.std() or 1)
        is_proportional = bool(y.min() >= 0)
        return cls(
            inputs,
            Effects.blank(series_count, slot_count, inputs.switch_count, is_proportional),
            Seasons.blank(series_count, phases),
            Smoothers.blank(series_count),
            Jumps.blank(series_count),
            fixed_unit=None if is_proportional else deviation,
            periods_seen=np.zeros(series_count),
            last_period=np.zeros(series_count),
            usual_rows=np.zeros(series_count),
            recent_mean=np.zeros(series_count),
            lifetime_mean=np.zeros(series_count),
            usual_error=np.zeros(series_count),
            lags=np.full((series_count, len(LAGS)), np.nan),
            last_value=np.full(series_count, np.nan),
            last_by_phase=np.full((series_count, phases), np.nan),
            last_by_slot=np.full((series_count, slot_count), np.nan),
            pooled_median=float(np.median(y)),
            pooled_deviation=deviation,
        )

    # Forecasting

    def forecast(self, batch: Batch) -> dict[str, np.ndarray]:
        """Return the rows' columns by name. A new series has the pooled forecast and scale, and NaN for the rest."""
        series = batch.series
        effects = self.effects.of_rows(batch, self.inputs.flips(batch)) * self._units(series)
        seasons = self.seasons.at(batch.present, batch.phase)
        season = seasons[batch.groups] @ SEASON_MIXES[USUAL_MIX]

        columns = self._naive_forecasts(batch)
        for place, name in enumerate(LAGS):
            columns[name] = self._with_season(self.lags[series, place], season) + effects
        for name, place in MEANS.items():
            columns[name] = self._with_season(self.smoothers.levels[series, USUAL_MIX, place], season) + effects
        columns[names.SEASON] = season
        columns[names.PERIODS_AHEAD] = batch.period - self.last_period[series]
        is_known = self.periods_seen[series] > 0
        columns = {name: np.where(is_known, values, np.nan) for name, values in columns.items()}

        smoothed = self.smoothers.combined(batch.present, self._model_forecasts(batch, seasons))
        smoothed = np.maximum(smoothed[batch.groups] + effects, self._floor)
        columns[names.PERIODS_KNOWN] = np.minimum(self.periods_seen[series], names.MOST_PERIODS_KNOWN)
        columns[names.SMOOTHED] = np.where(is_known, smoothed, self.pooled_median)
        columns[names.SCALE] = np.where(is_known, self._scales(series), self.pooled_deviation)
        return columns

    def _naive_forecasts(self, batch: Batch) -> dict[str, np.ndarray]:
        """Return the last value and that of a season ago. With several rows a period, both are for the row's slot."""
        period_mean = self.last_value[batch.series]
        at_slot = self.last_by_slot[batch.series, batch.slots]
        last_value = np.where(np.isnan(at_slot), period_mean, at_slot)
        at_phase = self.last_by_phase[batch.series, batch.phase]
        slot_effect = last_value - period_mean
        if self.fixed_unit is None:
            slot_effect = slot_effect * ratio(at_phase, period_mean)
        last_season = np.where(np.isnan(at_phase), last_value, at_phase + slot_effect)
        return {names.LAST_VALUE: last_value, names.LAST_SEASON: last_season}

    def _model_forecasts(self, batch: Batch, seasons: np.ndarray) -> np.ndarray:
        """Return every smoothing model's forecast for each present series, with its season but with no effects."""
        series = batch.present
        levels = self.smoothers.forecasts(series, self._gaps(batch), self.periods_seen[series], self._units(series))
        return self._with_season(levels, (seasons @ SEASON_MIXES.T)[:, None, :, None])

    def _scales(self, series: np.ndarray) -> np.ndarray:
        """Return the usual size of a forecast's error: each series' own, shrunk towards the shared one."""
        units = self._units(series)
        if self.fixed_unit is None:
            units = np.maximum(units, DORMANT_UNIT * self.lifetime_mean[series])
        periods = (self.periods_seen[series] - 1).clip(0, names.MOST_PERIODS_KNOWN)
        total = periods * self.usual_error[series] + SHARED_ERROR_PERIODS * self.shared_error * units
        scales = np.maximum(total / (periods + SHARED_ERROR_PERIODS), LEAST_SCALE * units)
        return np.where(scales > 0, scales, ZERO_SERIES_SCALE * self.pooled_deviation)

    # Learning

    def learn(self, batch: Batch, y: np.ndarray) -> np.ndarray:
        """Take in one period, and return which of its rows were surprises: spikes, and a switch's first use.

        A series that has jumped starts again from the jump. A lone spike counts as the series' recent mean, except in
        the naive forecasts.
        """
        flips = self.inputs.flips(batch)
        is_spike = self.jumps.is_spike(batch, y) & ~flips.any(axis=1)
        is_surprise = is_spike | self.effects.is_untried(flips)
        is_jump = self.jumps.learn(batch, y, is_spike)
        jumped_series = batch.series[is_jump]
        self._forget(jumped_series)

        is_kept = is_jump | ~np.isin(batch.series, jumped_series)
        cleaned = np.where(is_spike & ~is_jump, self.recent_mean[batch.series], y)[is_kept]
        batch = batch.subset(is_kept)
        self._start_new_series(batch, cleaned)
        # A period with few rows counts for much less than a whole one.
        completeness = np.minimum(batch.counts / (FULL_PERIOD * self.usual_rows[batch.present]), 1) ** 2
        units = self._units(batch.present)

        plain, reliability = self._learn_effects(batch, cleaned, completeness)
        self._learn_levels(batch, plain, reliability, completeness)
        self._learn_last_values(batch, y[is_kept], completeness)
        rates = self._learn_sizes(batch, cleaned, reliability, completeness)
        # Where a switch has come to stay, its effect becomes part of the level.
        settled_flips = self.inputs.learn(batch, rates)
        self._shift_levels(batch.present, self.effects.of_switches(settled_flips) * units)
        return is_surprise

    def _forget(self, series: np.ndarray) -> None:
        self.seasons.forget(series)
        self.smoothers.forget(series)
        self.periods_seen[series] = 0
        self.usual_error[series] = 0
        self.lags[series] = np.nan
        self.last_by_phase[series] = np.nan
        self.last_by_slot[series] = np.nan

    def _start_new_series(self, batch: Batch, y: np.ndarray) -> None:
        """Give each series that has no history yet its first size, from the rows that no switch has moved."""
        is_new = self.periods_seen[batch.present] == 0
        if not is_new.any():
            return
        series = batch.present[is_new]
        self.last_period[series] = batch.period - 1
        self.usual_rows[series] = batch.counts[is_new]
        self.last_value[series] = batch.mean(y)[is_new]
        self.inputs.learn(batch, rates=np.zeros(len(is_new)))
        is_moved = self.inputs.flips(batch).any(axis=1)
        weights = np.where(is_moved, 0, 1) + 1e-6  # Moved rows count only where there are no others.
        self.recent_mean[series] = batch.weighted_mean(y, weights)[is_new]

    def _learn_effects(self, batch: Batch, y: np.ndarray, completeness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Update the effects. Return the rows' values without them, and how much each row says about its level."""
        units = self._units(batch.present)
        row_units = units[batch.groups]
        flips = self.inputs.flips(batch)
        season = self._season_mixes(batch.present, batch.phase)[batch.groups, USUAL_MIX]
        deviations = ratio(y - self.recent_mean[batch.series], row_units) - season
        size_weights = np.sqrt(ratio(units, units.mean()))
        self.effects.learn_coefficients(batch, flips, deviations, size_weights[batch.groups])

        plain = y - self.effects.of_rows(batch, flips) * row_units
        reliability = self.effects.reliability(flips)
        if self._has_slots:
            values = self._period_values(batch, plain, reliability)
            residuals = reliability * ratio(plain - values[batch.groups], row_units)
            self.effects.learn_profiles(batch, residuals, completeness[batch.groups])
        return plain, reliability

    def _learn_levels(self, batch: Batch, plain: np.ndarray, reliability: np.ndarray, completeness: np.ndarray) -> None:
        """Score and update the smoothing models, and then the seasons and the lags, from values without effects."""
        series = batch.present
        is_known = self.periods_seen[series] > 0
        values = self._period_values(batch, plain, reliability)
        weights = completeness * np.minimum(batch.mean(reliability) / FULL_PERIOD, 1)
        seasons = self.seasons.at(series, batch.phase)
        mixes = seasons @ SEASON_MIXES.T
        model_forecasts = self._model_forecasts(batch, seasons)
        expected = np.where(is_known, self.smoothers.combined(series, model_forecasts), values)

        levels = self._without_season(values[:, None], mixes)  # (series, mixes)
        self.smoothers.levels[series[~is_known]] = levels[~is_known, :, None]
        if is_known.any():
            known = series[is_known]
            errors = np.abs(model_forecasts[is_known] - values[is_known, None, None, None])
            errors /= self._scales(known)[:, None, None, None]
            errors *= np.minimum(np.sqrt(batch.counts[is_known]), MOST_PRECISION)[:, None, None, None]
            self.smoothers.learn_losses(known, errors, weights[is_known])
            row_errors = batch.weighted_mean(np.abs(plain - expected[batch.groups]), reliability)
            self._learn_errors(known, row_errors[is_known], weights[is_known])
            gaps = self._gaps(batch)[is_known]
            self.smoothers.learn_levels(
                known, levels[is_known], weights[is_known], gaps, self.periods_seen[known], self._units(known)
            )

        # A period with few rows is made up to a whole one with what was expected of it.
        values = expected + weights * (values - expected)
        self._learn_seasons(batch, values)
        self.lags[series, 1:] = self.lags[series, :-1]
        self.lags[series, 0] = self._without_season(values, mixes[:, USUAL_MIX])

    def _learn_errors(self, series: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> None:
        rates = weights * smoothing_rate(self.periods_seen[series], ERROR_RATE)
        self.usual_error[series] += rates * (errors - self.usual_error[series])
        roots = np.sqrt(self._units(series))
        if roots.any():
            self.error_periods += 1
            shared_error = ratio(errors, roots).sum() / roots.sum()  # The mean of error / unit, weighted by the roots.
            shared_rate = weights.mean() * smoothing_rate(self.error_periods, ERROR_RATE)
            self.shared_error += float(shared_rate * (shared_error - self.shared_error))

    def _learn_seasons(self, batch: Batch, values: np.ndarray) -> None:
        """Until a series' season is known its levels hold that season, so the seasonal models then start afresh."""
        starting = self.seasons.learn(batch.present, batch.phase, values, self.fixed_unit)
        if len(starting):
            mixes = self._season_mixes(starting, batch.phase)
            levels = self._without_season(values[np.isin(batch.present, starting), None], mixes)
            self.smoothers.levels[starting, 1:] = levels[:, 1:, None]

    def _learn_last_values(self, batch: Batch, y: np.ndarray, completeness: np.ndarray) -> None:
        series = batch.present
        self.last_value[series] += completeness * (batch.mean(y) - self.last_value[series])
        self.last_by_phase[series, batch.phase] = self.last_value[series]
        if self._has_slots:
            first_rows, groups = batch.by_slot()
            cells = batch.series[first_rows], batch.slots[first_rows]
            means = np.bincount(groups, y) / np.bincount(groups)
            before = self.last_by_slot[cells]
            after = before + completeness[batch.groups[first_rows]] * (means - before)
            self.last_by_slot[cells] = np.where(np.isnan(before), means, after)

    def _learn_sizes(
        self, batch: Batch, y: np.ndarray, reliability: np.ndarray, completeness: np.ndarray
    ) -> np.ndarray:
        """Count the period, update the means that set the units, and return the rate at which each series moved."""
        series = batch.present
        self.periods_seen[series] += 1
        self.last_period[series] = batch.period
        full_rates = smoothing_rate(self.periods_seen[series], MEAN_RATE)
        self.usual_rows[series] += full_rates * (batch.counts - self.usual_rows[series])
        rates = completeness * full_rates
        self.recent_mean[series] += rates * batch.mean(reliability**2 * (y - self.recent_mean[batch.series]))
        self.lifetime_mean[series] += (batch.mean(y) - self.lifetime_mean[series]) / self.periods_seen[series]
        self.pooled_median = float(np.median(y))
        self.pooled_deviation = float(y.std()) or self.pooled_deviation
        return rates

    def _shift_levels(self, series: np.ndarray, shifts: np.ndarray) -> None:
        self.recent_mean[series] = np.maximum(self.recent_mean[series] + shifts, self._floor)
        self.smoothers.levels[series] += shifts[:, None, None]
        self.lags[series] += shifts[:, None]

    # Units and seasons

    @property
    def _floor(self) -> float:
        return 0.0 if self.fixed_unit is None else -np.inf

    @property
    def _has_slots(self) -> bool:
        return self.last_by_slot.shape[1] > 1

    def _units(self, series: np.ndarray) -> np.ndarray:
        if self.fixed_unit is None:
            return self.recent_mean[series]
        return np.full(len(series), self.fixed_unit)

    def _gaps(self, batch: Batch) -> np.ndarray:
        """Return the periods since each present series' newest value. An earlier period counts as the next one."""
        return np.maximum(batch.period - self.last_period[batch.present], 1)

    def _period_values(self, batch: Batch, plain: np.ndarray, reliability: np.ndarray) -> np.ndarray:
        """Return each present series' value in this period, from its rows without their effects."""
        return np.maximum(batch.weighted_mean(plain, reliability), self._floor)

    def _season_mixes(self, series: np.ndarray, phase: int) -> np.ndarray:
        return self.seasons.at(series, phase) @ SEASON_MIXES.T  # (series, mixes)

    def _with_season(self, levels: np.ndarray, seasons: np.ndarray) -> np.ndarray:
        if self.fixed_unit is None:
            return levels + seasons * levels
        return levels + seasons * self.fixed_unit

    def _without_season(self, values: np.ndarray, seasons: np.ndarray) -> np.ndarray:
        if self.fixed_unit is None:
            return values / np.maximum(1 + seasons, LEAST_SEASON)
        return values - seasons * self.fixed_unit
