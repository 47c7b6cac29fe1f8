"""A model's prediction intervals, from its method's errors on the last periods of its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tdgbench.core.data import Dataset
from tdgbench.errors import TdgError
from tdgbench.stats.intervals import PastErrors

FEWEST_PERIODS = 2  # One period does not show how much the errors vary from one period to the next.
FEWEST_SOURCES = 2  # With one period of history, a series has made no error yet, so its scale is a guess.
MOST_BINS = 5
BIN_ROWS = 150
CORRECTED_LEVEL = 0.9


class PastForecast(NamedTuple):
    """The forecast of one tested period, in the target's units."""

    prediction: np.ndarray
    y: np.ndarray
    scales: np.ndarray | float  # each row's usual error if the fit is anchored, and otherwise NaN


Forecasts = list[PastForecast]  # of a table's last periods at one horizon, oldest first


def mean_scale(dataset: Dataset, forecasts: Forecasts) -> float:
    """Return the mean usual error of the rows that were forecast one period ahead, or 0 if they have none."""
    scales = [np.mean(forecast.scales) for forecast in _with_enough_history(dataset, forecasts, horizon=1)]
    if not scales or not np.isfinite(scales).all():
        return 0.0
    return float(np.mean(scales))


@dataclass(frozen=True, eq=False)
class Intervals:
    errors: tuple[PastErrors, ...]  # by horizon, from 1; empty if the model gives no intervals
    floor: float  # 0 if the target was never negative
    scaled: bool = False  # Whether errors are in each row's scale, so that a village's interval is less than a city's.
    # For each horizon, (2, bins): scales, and the factor that their margins need. Small series often err in bursts.
    corrections: tuple[np.ndarray, ...] = ()
    # Whether a margin is at least that of every shorter horizon, and a row beyond the last horizon gets none.
    conservative: bool = False

    @classmethod
    def of(cls, dataset: Dataset, by_horizon: Sequence[Forecasts], anchored: bool) -> Self:
        """Summarise the forecasts at each horizon from 1, as far as they are enough to measure the errors."""
        is_never_negative = all(domain.y.min() >= 0 for domain in dataset.domains)
        floor = 0.0 if is_never_negative else -np.inf
        measured = _measured_horizons(dataset, by_horizon, anchored)
        has_scales = all(np.isfinite(forecast.scales).all() for forecasts in measured for forecast in forecasts)
        scaled = anchored and has_scales

        errors = []
        corrections = []
        for forecasts in measured:
            if scaled:
                errors.append(PastErrors.of([(f.prediction / f.scales, f.y / f.scales) for f in forecasts]))
                corrections.append(_correction(errors[-1], forecasts))
            else:
                errors.append(PastErrors.of([(f.prediction, f.y) for f in forecasts]))
        return cls(tuple(errors), floor, scaled, tuple(corrections), conservative=True)

    def longest_horizon(self, level: float) -> int:
        """Return up to how many periods ahead enough errors were measured for intervals of this level."""
        for index, errors in enumerate(self.errors):
            if level > errors.highest_level:
                return index
        return len(self.errors)

    def around(
        self, predictions: np.ndarray, scales: np.ndarray, ahead: np.ndarray, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and the upper end of each interval. Both are NaN where the horizon was not measured."""
        longest = self.longest_horizon(level)
        if longest == 0:
            rows = self.errors[0].rows if self.errors else 0
            raise TdgError(f"the model was tested on {rows} rows, too few for an interval of {level:g}")
        horizons = np.maximum(ahead, 1)
        if not self.conservative:
            horizons = np.minimum(horizons, len(self.errors))

        margins = np.full(len(predictions), np.nan)
        widest = np.zeros(len(predictions))
        for horizon in range(1, longest + 1):
            measured = self._margins(predictions, scales, horizon, level)
            widest = np.maximum(widest, measured)
            margins = np.where(horizons == horizon, widest if self.conservative else measured, margins)
        lowest = np.minimum(self.floor, predictions)
        return np.maximum(predictions - margins, lowest), predictions + margins

    def _margins(self, predictions: np.ndarray, scales: np.ndarray, horizon: int, level: float) -> np.ndarray:
        """Return the margins that the errors at this one horizon call for."""
        errors = self.errors[horizon - 1]
        if not self.scaled:
            return errors.margins(predictions, level)
        margins = errors.margins(predictions / scales, level) * scales
        if self.corrections:
            bin_scales, factors = self.corrections[horizon - 1]
            margins = margins * np.interp(scales, bin_scales, factors)
        return margins


def _measured_horizons(dataset: Dataset, by_horizon: Sequence[Forecasts], anchored: bool) -> list[Forecasts]:
    """Return the forecasts that can be trusted, up to the first horizon that has too few of them."""
    measured = []
    for horizon, forecasts in enumerate(by_horizon, start=1):
        trusted = _with_enough_history(dataset, forecasts, horizon) if anchored else forecasts
        if len(trusted) < FEWEST_PERIODS:
            break
        measured.append(trusted)
    return measured


def _with_enough_history(dataset: Dataset, forecasts: Forecasts, horizon: int) -> Forecasts:
    """Return the forecasts whose fit had at least `FEWEST_SOURCES` periods."""
    first_target = len(dataset.domains) - len(forecasts)
    kept = []
    for target, forecast in enumerate(forecasts, start=first_target):
        sources = target - horizon + 1
        if sources >= FEWEST_SOURCES:
            kept.append(forecast)
    return kept


def _correction(errors: PastErrors, forecasts: Forecasts) -> np.ndarray:
    """Put the rows in bins by scale, and return (2, bins): each bin's scale, and the factor that its margins need."""
    predictions = np.concatenate([forecast.prediction for forecast in forecasts])
    y = np.concatenate([forecast.y for forecast in forecasts])
    scales = np.concatenate([forecast.scales for forecast in forecasts])
    margins = errors.margins(predictions / scales, CORRECTED_LEVEL) * scales
    sizes = np.abs(y - predictions) / margins.clip(min=1e-300)

    count = int(np.clip(len(y) // BIN_ROWS, 1, MOST_BINS))
    bins = np.array_split(np.argsort(scales, kind="stable"), count)
    bin_scales = np.array([np.median(scales[rows]) for rows in bins])
    if not sizes.any():
        return np.array([bin_scales, np.ones(count)])
    needed = np.array([np.quantile(sizes[rows], CORRECTED_LEVEL) for rows in bins])
    factors = needed / (np.quantile(sizes, CORRECTED_LEVEL) or 1)
    return np.array([bin_scales, factors.clip(0.5, 2)])
