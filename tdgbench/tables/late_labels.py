"""Labels that arrive late, such as a chargeback's. Until its label arrives, a row passes for an ordinary one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tdgbench.core.periods import Periods
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted, some

MOST_CLASSES = 5  # Among more, classes come and go as a matter of course.
FEWEST_EARLIER = 3  # periods
MOST_LEFT = 0.2  # A class has vanished at this share of its lowest share so far.
P_VALUE = 0.005


def are_final(table: RawTable, numbers: np.ndarray, periods: Periods, delay: int) -> np.ndarray:
    """Return which rows are at least `delay` periods before the last one. The table notes the others."""
    is_final = numbers <= numbers.max() - delay
    if not is_final.any():
        raise TdgError(
            f"labels take {counted(delay, 'period')} to be final, and {table.name} has none that old; "
            f"if they are final, give {option('label_delay', 0)}"
        )
    if not is_final.all():
        late = some(map(periods.label, np.unique(numbers[~is_final]).tolist()))
        count = counted((~is_final).sum(), "row")
        table.note("late-labels", f"left out {count} of {late}, whose labels are not final yet")
    return is_final


def class_counts(y: np.ndarray, numbers: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    """Return a row for each period, with its number and its rows of each class. It is empty for many classes."""
    if not 2 <= len(classes) <= MOST_CLASSES:
        return np.empty((0, 1 + len(classes)), np.int64)
    distinct, places = np.unique(numbers, return_inverse=True)
    by_class = [np.bincount(places, y == index) for index in range(len(classes))]
    return np.column_stack([distinct, *by_class]).astype(np.int64)


def require_arrived_labels(counts: np.ndarray, classes: Sequence[Any], periods: Periods, cure: str = "") -> None:
    """Raise if the rarest class has all but vanished from the last periods, as it never had before.

    The rows cannot tell whether its labels are late or the class has ended, so the user must.
    """
    if not len(counts):
        return
    numbers = counts[:, 0]
    by_class = counts[:, 1:]
    rarest = int(by_class.sum(axis=0).argmin())
    found = by_class[:, rarest]
    late, expected = _vanished(found, by_class.sum(axis=1))
    if late:
        delay = int(numbers[-1] - numbers[-late - 1])
        cure = cure or f"if its labels arrive late, give {option('label_delay', delay)}"
        raise TdgError(
            f"class {classes[rarest]!r} has {counted(int(found[-late:].sum()), 'row')} in "
            f"{some(map(periods.label, numbers[-late:].tolist()))}, where {expected:,.0f} or more are usual; "
            f"{cure}; if they are final, give {option('label_delay', 0)}"
        )


def _vanished(found: np.ndarray, sizes: np.ndarray) -> tuple[int, float]:
    """Return from how many last periods a class has vanished, if any, and the fewest rows that it should have there."""
    from scipy.special import pdtr

    for late in range(min(len(sizes) // 2, len(sizes) - FEWEST_EARLIER), 0, -1):
        window = np.ones(late)
        earlier_shares = np.convolve(found[:-late], window, "valid") / np.convolve(sizes[:-late], window, "valid")
        expected = earlier_shares.min() * sizes[-late:]
        if (found[-late:] <= MOST_LEFT * expected).all() and pdtr(found[-late:].sum(), expected.sum()) < P_VALUE:
            return late, float(expected.sum())
    return 0, 0.0
