"""Labels that arrive late, such as a chargeback's. Until its label arrives, a row passes for an ordinary one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tdgbench.core.periods import Periods
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted, some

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


def class_counts(y: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Return a row for each period: its number, and its rows of the first and of the second of two classes."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.column_stack([distinct, np.bincount(places, y == 0), np.bincount(places, y == 1)]).astype(np.int64)


def require_arrived_labels(counts: np.ndarray, classes: Sequence[Any], periods: Periods, cure: str = "") -> None:
    """Raise if the rarer of two classes has all but vanished from the last periods, as it never had before.

    The rows cannot tell whether its labels are late or the class has ended, so the user must.
    """
    from scipy.special import pdtr

    if len(classes) != 2:
        return
    numbers = counts[:, 0]
    sizes = counts[:, 1:].sum(axis=1)
    rare = int(counts[:, 2].sum() <= counts[:, 1].sum())
    found = counts[:, 1 + rare]
    for late in range(min(len(numbers) // 2, len(numbers) - FEWEST_EARLIER), 0, -1):
        window = np.ones(late)
        earlier_shares = np.convolve(found[:-late], window, "valid") / np.convolve(sizes[:-late], window, "valid")
        expected = earlier_shares.min() * sizes[-late:]
        if (found[-late:] <= MOST_LEFT * expected).all() and pdtr(found[-late:].sum(), expected.sum()) < P_VALUE:
            delay = int(numbers[-1] - numbers[-late - 1])
            raise TdgError(
                f"class {classes[rare]!r} has {counted(int(found[-late:].sum()), 'row')} in "
                f"{some(map(periods.label, numbers[-late:].tolist()))}, where {expected.sum():,.0f} or more are usual; "
                f"{cure or 'if its labels arrive late, give ' + option('label_delay', delay)}; "
                f"if they are final, give {option('label_delay', 0)}"
            )
