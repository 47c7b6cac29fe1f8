"""Wild cells: typing errors and fill values, so far from a column's other values that they would set its scale.

A cell is wild if an empty gap, many times as wide as the range of all the ordinary cells, lies between it and them. A
rule on quantiles or standard deviations would also cut the long tails of prices and counts, which have no such gap.
"""

from dataclasses import dataclass

import numpy as np

GAP = 10  # in ranges of the ordinary cells
FEWEST_CELLS = 20
STRAY_SHARE = 0.01  # of the cells, the most that can be wild on one side
FILL_SHARE = 0.2  # or this many, if they all hold one value


@dataclass(frozen=True, eq=False)
class Bounds:
    """The least and the greatest ordinary value, of one column or of each of several."""

    low: np.ndarray
    high: np.ndarray

    def wild(self, values: np.ndarray) -> np.ndarray:
        reach = GAP * (self.high - self.low)
        return (values < self.low - reach) | (values > self.high + reach)

    def tamed(self, values: np.ndarray) -> np.ndarray:
        """Each wild cell counts as the nearest ordinary value."""
        wild = self.wild(values)
        return np.where(wild, np.clip(values, self.low, self.high), values) if wild.any() else values


UNBOUNDED = Bounds(np.array(-np.inf), np.array(np.inf))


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
