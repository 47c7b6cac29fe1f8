"""The memory of series of values: it learns one period after another, and recalls what it knows for later rows.

A series' unit is its recent size, so seasons, drifts and effects are shares that series of any size can have in common.
For a target that can be negative, the unit is the same for all.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history.batch import Batch, rate, ratio
from tdgbench.features.history.effects import Effects
from tdgbench.features.history.jumps import Jumps
from tdgbench.features.history.names import AHEAD, KNOWN, LAST_SEASON, LAST_VALUE, MOST_PERIODS, SCALE, SMOOTHED
from tdgbench.features.history.seasons import Seasons
from tdgbench.features.history.smoothing import SEASON_MIXES, USUAL_MIX, Smoothers

LAGS = ("lag 1", "lag 2", "lag 3")
MEANS = {"short mean": 3, "middle mean": 1, "long mean": 0}  # the smoothers' rates that these are
FORECASTS = (LAST_VALUE, LAST_SEASON, *LAGS, *MEANS, SMOOTHED)  # the columns that are guesses at y itself
MEAN_RATE, ERROR_RATE = 0.15, 0.1
FULL_PERIOD = 0.6  # of a series' usual rows; a period with fewer counts for much less
SHARED_PERIODS = 3  # the weight of the shared error in a series' scale
SUREST = 4.0  # times: a mean of several rows tells models apart better than one row does
FIRST_ERROR = 0.3  # in units, before any is known
DORMANT = 0.3  # of a series' lifetime mean: the least unit of its scale
LEAST_SCALE = 1e-3  # in units
LEAST_SEASON = 0.1  # of the level; dividing by less would blow the noise up


@dataclass(eq=False)
class Values:
    fixed_unit: float | None
    # For each series
    seen: np.ndarray  # periods
    newest: np.ndarray  # the number of the newest
    rows: np.ndarray  # in a usual period
    mean: np.ndarray  # a moving mean of the values as they came, less those that a switch moved far
    lifetime: np.ndarray  # the mean of all of them
    error: np.ndarray  # the usual size of a forecast's error
    lags: np.ndarray  # (series, lags), newest first, less the season and the effects
    by_phase: np.ndarray  # (series, phases + 1): the newest value as it came at each phase, and last at any
    # For all together
    centre: float  # the newest period's median, and its standard deviation
    spread: float
    shared_error: float  # in units
    judged: int  # periods
    seasons: Seasons
    smoothers: Smoothers
    effects: Effects
    jumps: Jumps

    @classmethod
    def blank(cls, series: int, phases: int, effects: Effects, y: np.ndarray) -> Self:
        """`y` has the sources' labels. They set the unit, and the scale of the rows that have nothing before them."""
        spread = float(y.std() or 1)
        return cls(
            fixed_unit=spread if y.min() < 0 else None,
            **{name: np.zeros(series) for name in ("seen", "newest", "rows", "mean", "lifetime", "error")},
            lags=np.full((series, len(LAGS)), np.nan),
            by_phase=np.full((series, phases + 1), np.nan),
            centre=float(np.median(y)),
            spread=spread,
            shared_error=FIRST_ERROR,
            judged=0,
            seasons=Seasons.blank(series, phases),
            smoothers=Smoothers.blank(series),
            effects=effects,
            jumps=Jumps(*np.zeros((3, series))),
        )

    def recall(self, batch: Batch) -> dict[str, np.ndarray]:
        """The rows' columns, in the target's units. A new series has the pooled forecast and scale, and no others."""
        series, places = batch.series, batch.places
        known, units = self.seen[series] > 0, self._units(series)
        seasons, effects = self.seasons.at(batch.present, batch.phase), self.effects.of(batch) * units
        smoothed = (
            self.smoothers.combined(batch.present, self._forecasts(batch, batch.present, seasons))[places] + effects
        )
        smoothed = np.where(known, smoothed if self.fixed_unit else smoothed.clip(0), self.centre)
        scales = np.where(known, self._scales(series), self.spread)
        season = seasons[places] @ SEASON_MIXES[USUAL_MIX]

        def as_if_now(level: np.ndarray) -> np.ndarray:
            return self._with_season(level, season) + effects

        columns = {
            **self._naive(batch),
            **{name: as_if_now(self.lags[series, lag]) for lag, name in enumerate(LAGS)},
            **{name: as_if_now(self.smoothers.levels[series, USUAL_MIX, own]) for name, own in MEANS.items()},
            "season": season,
            AHEAD: batch.number - self.newest[series],
        }
        columns = {name: np.where(known, own, np.nan) for name, own in columns.items()}
        return columns | {KNOWN: self.seen[series].clip(max=MOST_PERIODS), SMOOTHED: smoothed, SCALE: scales}

    def learn(self, batch: Batch, y: np.ndarray) -> np.ndarray:
        """Returns the rows that were a surprise which cannot come again: a jump, or a switch's first flip."""
        sudden, untried = self.jumps.sudden(batch, y) & self.effects.at_rest(batch), self.effects.untried(batch)
        jumped = self.jumps.learn(batch, y, sudden)
        self._forget(restarted := np.unique(batch.series[jumped]))
        kept = jumped | ~np.isin(batch.series, restarted)
        doubted = np.where(sudden & ~jumped, self.mean[batch.series], y)
        self._learn(batch if kept.all() else batch.subset(kept), doubted[kept], y[kept])
        return sudden | untried

    def _forget(self, series: np.ndarray) -> None:
        smoothers, seasons, effects = self.smoothers, self.seasons, self.effects
        for tally in (self.seen, self.error, smoothers.losses, smoothers.drifts, seasons.slopes, seasons.visits):
            tally[series] = 0
        for newest in (self.lags, self.by_phase, seasons.latest, effects.latest):
            newest[series] = np.nan
        seasons.deviations[series] = 0

    def _learn(self, batch: Batch, y: np.ndarray, as_given: np.ndarray) -> None:
        """The naive rules get the labels `as_given`."""
        series, places, came = batch.present, batch.places, batch.mean(as_given)
        if not (known := self.seen[series] > 0).all():
            self._begin(batch, y, ~known)
        units = self._units(series)
        seasons = self.seasons.at(series, batch.phase)
        mixes = seasons @ SEASON_MIXES.T

        deviations = ratio(y - self.mean[batch.series], units[places]) - mixes[places, USUAL_MIX]
        self.effects.estimate(batch, deviations, np.sqrt(ratio(units, units.mean()))[places])
        plain, sureness = y - self.effects.of(batch) * units[places], self.effects.sureness(batch)
        values = batch.mean(sureness * plain) / batch.mean(sureness)
        values = values if self.fixed_unit else values.clip(0)
        weights = np.minimum(batch.counts / (FULL_PERIOD * self.rows[series]), 1) ** 2
        self.effects.learn_slots(
            batch, as_given, sureness * ratio(plain - values[places], units[places]), weights[places]
        )
        whole, weights = weights, weights * np.minimum(batch.mean(sureness) / FULL_PERIOD, 1)

        forecasts = self._forecasts(batch, series, seasons)
        expected = np.where(known, self.smoothers.combined(series, forecasts), values)
        levels = self._without_season(values[:, None], mixes)
        self.smoothers.levels[series[~known]] = levels[~known, :, None]
        if known.any():
            old, own = series[known], weights[known]
            misses = np.abs(forecasts[known] - values[known, None, None, None]) / self._scales(old)[:, None, None, None]
            misses *= np.sqrt(batch.counts[known]).clip(max=SUREST)[:, None, None, None]
            self.smoothers.judge(old, misses, own)
            self._learn_errors(
                old, (batch.mean(sureness * np.abs(plain - expected[places])) / batch.mean(sureness))[known], own
            )
            gaps = np.maximum(batch.number - self.newest[old], 1)
            self.smoothers.learn(old, levels[known], own, gaps, self.seen[old], units[known])

        # A thin period is made up to a whole one with what was expected of it.
        values = expected + weights * (values - expected)
        if len(starting := self.seasons.learn(series, batch.phase, values, self.fixed_unit)):
            now = self._without_season(
                values[np.isin(series, starting), None], self.seasons.at(starting, batch.phase) @ SEASON_MIXES.T
            )
            self.smoothers.levels[starting, 1:] = now[:, 1:, None]  # so far, these levels held the season
        self.lags[series] = np.column_stack([self._without_season(values, mixes[:, USUAL_MIX]), self.lags[series, :-1]])
        before = self.by_phase[series, -1]
        self.by_phase[series, batch.phase] = self.by_phase[series, -1] = before + whole * (came - before)

        self.seen[series] += 1
        rates = whole * rate(self.seen[series], MEAN_RATE)
        self.mean[series] += rates * batch.mean(sureness**2 * (y - self.mean[batch.series]))
        self.lifetime[series] += (batch.mean(y) - self.lifetime[series]) / self.seen[series]
        self.rows[series] += rate(self.seen[series], MEAN_RATE) * (batch.counts - self.rows[series])
        moved = self.effects.learn_inputs(batch, rates) * units
        self.mean[series] = np.maximum(self.mean[series] + moved, -np.inf if self.fixed_unit else 0)
        self.smoothers.levels[series] += moved[:, None, None]
        self.lags[series] += moved[:, None]
        self.newest[series], self.centre, self.spread = batch.number, float(np.median(y)), float(y.std()) or self.spread

    def _begin(self, batch: Batch, y: np.ndarray, new: np.ndarray) -> None:
        series = batch.present[new]
        self.newest[series], self.rows[series] = batch.number - 1, batch.counts[new]
        self.effects.learn_inputs(batch, np.zeros(len(new)))
        resting = self.effects.at_rest(batch) + 1e-6
        self.mean[series] = (batch.mean(resting * y) / batch.mean(resting))[new]
        self.by_phase[series, -1] = batch.mean(y)[new]

    def _learn_errors(self, series: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> None:
        self.error[series] += weights * rate(self.seen[series], ERROR_RATE) * (errors - self.error[series])
        if (roots := np.sqrt(self._units(series))).any():
            self.judged += 1
            shared = ratio(errors, roots).sum() / roots.sum()
            self.shared_error += float(weights.mean() * rate(self.judged, ERROR_RATE) * (shared - self.shared_error))

    def _forecasts(self, batch: Batch, series: np.ndarray, seasons: np.ndarray) -> np.ndarray:
        """Of every smoother, for a row with no effects. A row from the past is taken for one of the next period."""
        ahead = np.maximum(batch.number - self.newest[series], 1)
        levels = self.smoothers.forecasts(series, ahead, self.seen[series], self._units(series))
        return self._with_season(levels, (seasons @ SEASON_MIXES.T)[:, None, :, None])

    def _naive(self, batch: Batch) -> dict[str, np.ndarray]:
        """With several rows a period, the last value is that of the same weekday and hour."""
        last, earlier = self.by_phase[batch.series, -1], self.by_phase[batch.series, batch.phase]
        own = self.effects.latest[batch.series, batch.slots]
        own = np.where(np.isnan(own), last, own)
        earlier = earlier + (own - last) * (1 if self.fixed_unit else ratio(earlier, last))
        return {LAST_VALUE: own, LAST_SEASON: np.where(np.isnan(earlier), own, earlier)}

    def _units(self, series: np.ndarray) -> np.ndarray:
        return np.full(len(series), self.fixed_unit) if self.fixed_unit else self.mean[series]

    def _scales(self, series: np.ndarray) -> np.ndarray:
        """The usual size of a forecast's error: the series' own, drawn towards that of the others."""
        units, periods = self._units(series), (self.seen[series] - 1).clip(0, MOST_PERIODS)
        if not self.fixed_unit:  # a series that has stopped may start again
            units = np.maximum(units, DORMANT * self.lifetime[series])
        scales = (periods * self.error[series] + SHARED_PERIODS * self.shared_error * units) / (
            periods + SHARED_PERIODS
        )
        scales = np.maximum(scales, LEAST_SCALE * units)
        return np.where(scales > 0, scales, 0.1 * self.spread)

    def _with_season(self, levels: np.ndarray, seasons: np.ndarray) -> np.ndarray:
        return levels + seasons * (self.fixed_unit or levels)

    def _without_season(self, values: np.ndarray, seasons: np.ndarray) -> np.ndarray:
        return values - seasons * self.fixed_unit if self.fixed_unit else values / np.maximum(1 + seasons, LEAST_SEASON)
