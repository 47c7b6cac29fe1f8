"""What a model has met: the ranges of its inputs, and its errors on the last periods of its table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tdgbench.core.data import Dataset
from tdgbench.core.fitting import checked_prediction
from tdgbench.core.method import Encoding, Method
from tdgbench.core.outliers import ordinary_bounds
from tdgbench.core.splits import Problem, make_split
from tdgbench.core.stages import Arrays
from tdgbench.errors import TdgError
from tdgbench.stats.intervals import PastErrors

FOLDS = 3
FAR = 0.5  # beyond a column's range, in such ranges

Forecasts = list[tuple[np.ndarray, np.ndarray]]  # (prediction, y) for each period, in the target's units


@dataclass(frozen=True, eq=False)
class Experience:
    """The default is that of a model which was saved without any."""

    ranges: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # (columns, 2) of the ordinary values
    horizon: int = 0  # the most periods ahead that the model is meant for
    floor: float = -np.inf  # 0 for a target that was never negative
    errors: tuple[PastErrors, ...] = ()  # by horizon, from 1

    @classmethod
    def of(cls, dataset: Dataset, columns: int, horizon: int, forecasts: Sequence[Forecasts]) -> Self:
        ranges = [
            _range(np.concatenate([domain.x[:, index] for domain in dataset.domains])) for index in range(columns)
        ]
        floor = 0.0 if min(domain.y.min() for domain in dataset.domains) >= 0 else -np.inf
        return cls(np.array(ranges).reshape(-1, 2), horizon, floor, tuple(map(PastErrors.of, forecasts)))

    def far_outside(self, x: np.ndarray) -> np.ndarray:
        """(rows, columns) flags."""
        (low, high), values = self.ranges.T, x[:, : len(self.ranges)]
        return (values < low - FAR * (high - low)) | (values > high + FAR * (high - low))

    def interval(self, predictions: np.ndarray, ahead: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """A row beyond the last measured horizon gets that one's margin."""
        margins, horizons = np.full(len(predictions), np.nan), np.clip(ahead, 1, len(self.errors))
        for horizon, errors in enumerate(self.errors, start=1):
            if level > errors.highest_level and (horizons == horizon).any():
                raise TdgError(f"the model was tested on {errors.rows} rows, too few for an interval of {level:g}")
            margins = np.where(horizons == horizon, errors.margins(predictions, level), margins)
        return np.maximum(predictions - margins, np.minimum(self.floor, predictions)), predictions + margins

    def arrays(self) -> Arrays:
        own = {"ranges": self.ranges, "horizon": np.array(self.horizon), "floor": np.array(self.floor)}
        by_horizon = enumerate(self.errors, start=1)
        return own | {f"{horizon}/{name}": a for horizon, errors in by_horizon for name, a in vars(errors).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        if not arrays:
            return cls()
        errors: list[PastErrors] = []
        while own := {key.partition("/")[2]: a for key, a in arrays.items() if key.startswith(f"{len(errors) + 1}/")}:
            errors.append(PastErrors(**own))
            errors[-1].margins(np.zeros(1), 0.5)  # raises ValueError if the arrays do not fit together
        return cls(arrays["ranges"].reshape(-1, 2), int(arrays["horizon"]), float(arrays["floor"]), tuple(errors))


def past_forecasts(
    dataset: Dataset, horizon: int, encoding: Encoding, fewest_sources: int, fitted: Callable[[Problem], Method]
) -> list[Forecasts]:
    """For each horizon from 1 that the table is long enough for, from fits that stop before its last periods."""
    last, found = len(dataset.domains) - 1, dict[int, Forecasts]()
    for origin in range(max(fewest_sources - 1, last - FOLDS - horizon + 1, 0), last):
        targets = range(max(origin + 1, last - FOLDS + 1), min(origin + horizon, last) + 1)
        split = make_split(dataset, origin, targets, encoding)
        method = fitted(problem := split.problems[0])
        for target, rows in problem.tested.items():
            prediction = split.restored([checked_prediction(method, rows.x, rows.time, problem.task, rows.times)])
            found.setdefault(target - origin, []).append((prediction, dataset.domains[target].y))
    return [found[ahead] for ahead in sorted(found)]


def _range(values: np.ndarray) -> tuple[float, float]:
    values = ordinary_bounds(values).tamed(values)
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
