"""A model's prediction intervals, from its method's errors on the last periods of its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.core.data import Dataset
from tdgbench.errors import TdgError
from tdgbench.stats.intervals import PastErrors

FOLDS = 3

Forecasts = list[tuple[np.ndarray, np.ndarray]]  # (prediction, y) for each period, in the target's units


@dataclass(frozen=True, eq=False)
class Intervals:
    errors: tuple[PastErrors, ...]  # by horizon, from 1; none for a model that gives no intervals
    floor: float  # 0 for a target that was never negative

    @classmethod
    def of(cls, dataset: Dataset, by_horizon: Sequence[Forecasts]) -> Self:
        floor = 0.0 if min(domain.y.min() for domain in dataset.domains) >= 0 else -np.inf
        return cls(tuple(map(PastErrors.of, by_horizon)), floor)

    def around(self, predictions: np.ndarray, ahead: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """A row beyond the last measured horizon gets that one's margin."""
        margins, horizons = np.full(len(predictions), np.nan), np.clip(ahead, 1, len(self.errors))
        for horizon, errors in enumerate(self.errors, start=1):
            if level > errors.highest_level and (horizons == horizon).any():
                raise TdgError(f"the model was tested on {errors.rows} rows, too few for an interval of {level:g}")
            margins = np.where(horizons == horizon, errors.margins(predictions, level), margins)
        return np.maximum(predictions - margins, np.minimum(self.floor, predictions)), predictions + margins
