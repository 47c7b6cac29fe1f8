"""Wild cells: values so far from a column's others that they would set its scale.

A cell is wild if an empty gap, many times as wide as the range of all the ordinary cells, lies between it and them. A
rule on quantiles or standard deviations would also cut the long tails of prices and counts, which have no such gap.

A wild cell may be a typing error, or the one large customer. It is taken for an error only if it stands alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.features.steps import Fitted, Sources, Step, by_source, flat, numeric_columns, whole_columns, with_x

GAP = 10  # in ranges of the ordinary cells
FEWEST_CELLS = 20
STRAY_SHARE = 0.01  # of the cells, the most that can be wild on one side
FILL_SHARE = 0.2  # or this many, if they all hold one value
ALIKE = 5  # two wild cells are of a kind if their distances from the ordinary ones are within this factor
UNREAL = 1e20  # a wild cell of this size is a fill value, such as 9.97e36, however often it recurs
FEW_SINGLES = 0.05  # of the rows; where more have a category to themselves, having one explains nothing


@dataclass(frozen=True, eq=False)
class Bounds:
    """The least and the greatest ordinary value, of one column or of each of several."""

    low: np.ndarray
    high: np.ndarray

    def wild(self, values: np.ndarray) -> np.ndarray:
        reach = GAP * (self.high - self.low)
        return (values < self.low - reach) | (values > self.high + reach)

    def errors(self, values: np.ndarray) -> np.ndarray:
        """Of one column: the wild cells that have no other of their kind, and those that no quantity reaches."""
        found = np.zeros(len(values), bool)
        for distances in (self.low - values, values - self.high):
            rows = np.flatnonzero(distances > GAP * (self.high - self.low))
            rows = rows[np.argsort(distances[rows])]
            apart = np.diff(np.log(distances[rows]), prepend=-np.inf, append=np.inf) > np.log(ALIKE)
            found[rows] = apart[:-1] & apart[1:] | (np.abs(values[rows]) >= UNREAL)
        return found

    def tamed(self, values: np.ndarray) -> np.ndarray:
        """Each wild cell counts as the nearest ordinary value."""
        wild = self.wild(values)
        return np.where(wild, np.clip(values, self.low, self.high), values) if wild.any() else values


UNBOUNDED = Bounds(np.array(-np.inf), np.array(np.inf))


@dataclass(frozen=True, eq=False)
class WildInputs(Step):
    """For scaled inputs. An error counts as the nearest ordinary value. In a column whose wild cells recur, they stay
    apart from the ordinary ones and in their order, but move near enough to leave these their scale."""

    columns: np.ndarray  # indices
    bounds: Bounds
    recurring: np.ndarray  # (columns,) flags

    def apply(self, rows: Domain) -> Domain:
        given = flat(rows)
        if not (wild := self.bounds.wild(given[:, self.columns])).any():
            return rows
        x, (row, place) = given.astype(np.float64), np.nonzero(wild)
        values, low, high = x[row, self.columns[place]], self.bounds.low[place], self.bounds.high[place]
        nearest = values.clip(low, high)
        beyond = (0.5 - 0.3 / np.log10(np.abs(values - nearest) / (high - low))) * (high - low)  # 0.2 to 0.5 ranges
        x[row, self.columns[place]] = nearest + self.recurring[place] * np.sign(values - nearest) * beyond
        return with_x(rows, x)


def fit_wild_inputs(sources: Sources, task: Task) -> Fitted:
    columns, found = numeric_columns(task), []
    for values in whole_columns(sources, columns):
        bounds = ordinary_bounds(values)
        found.append((bounds.low, bounds.high, not bounds.errors(values[bounds.wild(values)]).all()))
    low, high, recurring = np.array(found).reshape(-1, 3).T.copy()
    return WildInputs(columns, Bounds(low, high), recurring > 0).on(sources)


def mend_labels(sources: Sources, task: Task) -> Fitted:
    """A label that is an error is trained on as the nearest ordinary value."""
    if not (errors := label_errors(sources, task)).any():
        return None, sources
    y = np.concatenate([domain.y for domain in sources])
    mended = by_source(np.where(errors, ordinary_bounds(y).tamed(y), y), sources)
    return None, [replace(domain, y=own) for domain, own in zip(sources, mended, strict=True)]


def label_errors(sources: Sources, task: Task) -> np.ndarray:
    """The wild labels that neither recur nor have an input that sets their row apart from all others."""
    y = np.concatenate([domain.y for domain in sources], dtype=np.float64)
    if not (errors := ordinary_bounds(y).errors(y)).any():
        return errors
    unreal = errors & (np.abs(y) >= UNREAL)
    for column, values in zip(task.columns, whole_columns(sources, np.arange(len(task.columns))), strict=True):
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        single = (counts[places] == 1) & ~np.isnan(values)
        errors &= ~(single & (single.mean() < FEW_SINGLES) & (column.kind == "category" or len(counts) == 2))
        errors &= ~ordinary_bounds(values).wild(values) | (column.kind == "category")
    return errors | unreal


def ordinary_bounds(column: np.ndarray) -> Bounds:
    """Unbounded for a column with too few values, or one value, to judge by. NaN is passed over."""
    values = np.sort(column[~np.isnan(column)].astype(np.float64))
    if len(values) < FEWEST_CELLS or values[0] == values[-1]:
        return UNBOUNDED
    # Each side is first judged with the other's suspects set aside, since these would widen the range.
    low, high = values[_suspects(-values[::-1])], values[-1 - _suspects(values)]
    low, high = -_last_ordinary(-values[::-1], -high), _last_ordinary(values, low)
    low, high = -_last_ordinary(-values[::-1], -high), _last_ordinary(values, low)
    return Bounds(np.array(low), np.array(high)) if low < high else UNBOUNDED


def _suspects(ascending: np.ndarray) -> int:
    """How many of the greatest values could be wild."""
    repeats = len(ascending) - int(np.searchsorted(ascending, ascending[-1]))
    strays = max(3, int(STRAY_SHARE * len(ascending)))
    return strays + (repeats if repeats <= FILL_SHARE * len(ascending) else 0)


def _last_ordinary(ascending: np.ndarray, low: float) -> float:
    tail = ascending[-1 - _suspects(ascending) :]
    ranges = tail[:-1] - low
    gaps = np.flatnonzero((ranges > 0) & (np.diff(tail) > GAP * ranges))
    return float(tail[gaps[0] if len(gaps) else -1])
