"""Labels that arrive late, such as a chargeback's: until then a row passes for an ordinary one."""

import numpy as np

from tdgbench.core.periods import Periods
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.labels import Labels
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted, some

FEWEST_EARLIER = 3  # periods
LEFT = 0.2  # of the rare class's lowest share so far
CHANCE = 0.005


def require_valid_delay(delay: object) -> None:
    if delay is not None and (isinstance(delay, bool) or not isinstance(delay, int | np.integer) or delay < 0):
        raise TdgError(f"{option('label_delay')} takes a number of periods, 0 or more, and not {delay!r}")


def final_rows(table: RawTable, numbers: np.ndarray, periods: Periods, delay: int) -> np.ndarray:
    """Which rows are at least `delay` periods before the last one. The table notes the others."""
    final = numbers <= numbers.max() - delay
    if not final.any():
        raise TdgError(
            f"labels take {counted(delay, 'period')} to be final, and {table.name} has none that old; "
            f"if they are final, give {option('label_delay', 0)}"
        )
    if not final.all():
        late = some(map(periods.label, np.unique(numbers[~final]).tolist()))
        table.notes.append(f"left out {counted((~final).sum(), 'row')} of {late}, whose labels are not final yet")
    return final


def apparent_delay(table: RawTable, labels: Labels, y: np.ndarray, numbers: np.ndarray, periods: Periods) -> int:
    """The last periods in which the rarer of two classes has all but vanished, as it never had in as many before."""
    from scipy.special import pdtr

    if len(labels.classes) != 2:
        return 0
    distinct, places, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    rare = int(y.mean() <= 0.5)
    counts = np.bincount(places, y == rare)
    for late in range(min(len(distinct) // 2, len(distinct) - FEWEST_EARLIER), 0, -1):
        found, rows = (np.convolve(own[:-late], np.ones(late), "valid") for own in (counts, sizes))
        expected = (found / rows).min() * sizes[-late:]
        if (counts[-late:] <= LEFT * expected).all() and pdtr(counts[-late:].sum(), expected.sum()) < CHANCE:
            delay = int(distinct[-1] - distinct[-late - 1])
            table.warnings.append(
                f"class {labels.classes[rare]!r} has {counted(int(counts[-late:].sum()), 'row')} in "
                f"{some(map(periods.label, distinct[-late:].tolist()))}, where {expected.sum():,.0f} or more are "
                f"usual. Its labels seem to arrive late, so this goes on as with {option('label_delay', delay)}; "
                f"if they are final, give {option('label_delay', 0)}"
            )
            return delay
    return 0
