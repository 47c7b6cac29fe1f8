"""Each column's importance, as a table and in a sentence."""

from collections.abc import Container, Mapping

from tdgbench.reports.blocks import Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.wording import some

MOST_ROWS = 15
MATTERS = 0.05  # A column with less than this share of the greatest importance is not named as a driver.
MEANING = (
    "How much the score on a later period worsens when a column’s cells are swapped for other recent ones. Near 0, "
    "the model does not lean on it, or another column says the same. A series’ name stands for its history too, "
    "and the time for the weekday, the hour and the like. This shows what the model uses, and not what causes what."
)


def importance_table(importance: Mapping[str, float]) -> Table:
    """Return a table of the first columns of `importance`, which has the greatest first."""
    shown = list(importance.items())[:MOST_ROWS]
    decimals = decimals_for([max(abs(value) for _, value in shown)])
    rows = [[name, number(value, decimals, signed=True)] for name, value in shown]
    notes = [MEANING]
    if len(importance) > len(shown):
        notes.append(f"Each of the other {len(importance) - len(shown):,} columns has less.")
    return Table(["Column", "Further error\nwhen it is swapped"], rows, notes)


def drivers(importance: Mapping[str, float], entity: Container[str]) -> str:
    """Return the names of the columns that matter, greatest first, or "" if none does."""
    greatest = max(importance.values(), default=0)
    if greatest <= 0:
        return ""
    names = [name for name, value in importance.items() if value > MATTERS * greatest]
    return some(f"{name} (with its history)" if name in entity else name for name in names)
