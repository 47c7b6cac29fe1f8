"""A model's prediction intervals, from its method's errors on the last periods of its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.errors import TdgError
from tdgbench.stats.intervals import PastErrors

FOLDS = 3
MOST_BINS, BIN_ROWS = 5, 150


class PastForecast(NamedTuple):
    """Of one period, in the target's units."""

    prediction: np.ndarray
    y: np.ndarray
    scales: np.ndarray | float  # of an anchored fit: each row's usual error. Else NaN.


Forecasts = list[PastForecast]


def scales_of(rows: Domain, task: Task) -> np.ndarray | float:
    return rows.scale if task.is_anchored else np.nan


@dataclass(frozen=True, eq=False)
class Intervals:
    errors: tuple[PastErrors, ...]  # by horizon, from 1; none for a model that gives no intervals
    floor: float  # 0 for a target that was never negative
    scaled: bool = False  # the errors are in each row's scale, so that a village's interval is narrower than a city's
    # For each horizon, (2, bins): scales, and by how much the margins there were off. Small series often err in bursts.
    corrections: tuple[np.ndarray, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, by_horizon: Sequence[Forecasts], anchored: bool) -> Self:
        floor = 0.0 if min(domain.y.min() for domain in dataset.domains) >= 0 else -np.inf
        scaled = anchored and all(np.isfinite(past.scales).all() for own in by_horizon for past in own)
        pairs = [[(p / scales, y / scales) if scaled else (p, y) for p, y, scales in own] for own in by_horizon]
        errors = tuple(map(PastErrors.of, pairs))
        return cls(errors, floor, scaled, tuple(map(_correction, errors, by_horizon)) if scaled else ())

    def around(
        self, predictions: np.ndarray, scales: np.ndarray, ahead: np.ndarray, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A row beyond the last measured horizon gets that one's margin."""
        units = scales if self.scaled else 1.0
        margins, horizons = np.full(len(predictions), np.nan), np.clip(ahead, 1, len(self.errors))
        for horizon, errors in enumerate(self.errors, start=1):
            if level > errors.highest_level and (horizons == horizon).any():
                raise TdgError(f"the model was tested on {errors.rows} rows, too few for an interval of {level:g}")
            factors = np.interp(scales, *self.corrections[horizon - 1]) if self.corrections else 1.0
            own = errors.margins(predictions / units, level) * units * factors
            margins = np.where(horizons == horizon, own, margins)
        return np.maximum(predictions - margins, np.minimum(self.floor, predictions)), predictions + margins


def _correction(errors: PastErrors, forecasts: Forecasts) -> np.ndarray:
    predictions, y, scales = (np.concatenate(own) for own in zip(*forecasts, strict=True))
    sizes = np.abs(y - predictions) / (errors.margins(predictions / scales, 0.9) * scales).clip(1e-300)
    bins = np.array_split(np.argsort(scales, kind="stable"), int(np.clip(len(y) // BIN_ROWS, 1, MOST_BINS)))
    reach = np.array([np.quantile(sizes[rows], 0.9) for rows in bins]) / (np.quantile(sizes, 0.9) or 1)
    return np.array([[np.median(scales[rows]) for rows in bins], reach.clip(0.5, 2) if sizes.any() else 1 + reach])
