"""Numbers as a method takes them: filled and scaled for a network, or only in the least precision that will do."""

from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain, Scaling, Task
from tdgbench.features.steps import CELLS_AT_ONCE, Fitted, Sources, Step, flat, numeric_columns, whole_columns, with_x

FAR_FROM_ZERO = 100  # in ranges of the column


@dataclass(frozen=True, eq=False)
class Scales(Step):
    columns: np.ndarray  # indices
    fill: np.ndarray  # replaces a missing value: the median
    shift: np.ndarray
    scale: np.ndarray

    def apply(self, rows: Domain) -> Domain:
        given = flat(rows)
        x, step = np.empty(given.shape, np.float32), max(1, CELLS_AT_ONCE // given.shape[1])
        others = np.setdiff1d(np.arange(given.shape[1]), self.columns)
        x[:, others] = given[:, others]
        for part in (slice(start, start + step) for start in range(0, len(x), step)):
            numbers = given[part, self.columns]
            x[part, self.columns] = (np.where(np.isnan(numbers), self.fill, numbers) - self.shift) / self.scale
        return with_x(rows, x)


def fit_scales(sources: Sources, task: Task, scaling: Scaling) -> Fitted:
    columns = numeric_columns(task)
    statistics = [_statistics(column, scaling) for column in whole_columns(sources, columns)]
    return Scales(columns, *np.array(statistics).reshape(-1, 3).T.copy()).on(sources)


def _statistics(column: np.ndarray, scaling: Scaling) -> tuple[float, float, float]:
    missing = np.isnan(column)
    fill = 0.0 if missing.all() else float(np.median(column[~missing]))
    if scaling == "none":
        return fill, 0.0, 1.0
    column = np.where(missing, fill, column)
    shift, scale = (column.mean(), column.std()) if scaling == "standard" else (column.min(), np.ptp(column))
    # Nothing can be learned from a column that never varied, so later values of it are mapped to 0 as well.
    return fill, shift, scale if np.ptp(column) else np.inf


@dataclass(frozen=True, eq=False)
class Precision(Step):
    double: bool

    def apply(self, rows: Domain) -> Domain:
        with np.errstate(over="ignore"):  # a tree takes infinity as it would the huge number
            return replace(rows, x=rows.x.astype(np.float64 if self.double else np.float32, order="C"))


def fit_precision(sources: Sources, task: Task) -> Fitted:
    """Single precision halves the memory, but blurs a column that lies far from zero, such as Unix times."""
    low, high = (pick.reduce([pick.reduce(flat(d)) for d in sources]).astype(np.float64) for pick in (np.fmin, np.fmax))
    size = np.maximum(np.abs(low), np.abs(high))
    return Precision(bool(((size > FAR_FROM_ZERO * (high - low)) & (high > low) | (size > 2**24)).any())).on(sources)


@dataclass(frozen=True, eq=False)
class Placeholder(Step):
    """A column of zeros, since methods need one input at least."""

    def task(self, task: Task) -> Task:
        return task.with_columns([Column("no input")])

    def apply(self, rows: Domain) -> Domain:
        return replace(rows, x=np.zeros((len(rows.x), 1)))


def fit_placeholder(sources: Sources, task: Task) -> Fitted:
    return (None, sources) if task.columns else Placeholder().on(sources)
