"""Each column's importance, as a table and in a sentence."""

from collections.abc import Container, Mapping

from tdgbench.reports.blocks import Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.wording import some

MOST_ROWS = 15
MATTERS = 0.05  # of the greatest importance


def importance_table(importance: Mapping[str, float]) -> Table:
    shown = list(importance.items())[:MOST_ROWS]
    decimals = decimals_for([max(abs(value) for _, value in shown)])
    note = (
        "How much the score on a later period worsens when a column’s cells are swapped for other recent ones. Near 0, "
        "the model does not lean on it, or another column says the same. A series’ name stands for its history too, "
        "and the time for the weekday, the hour and the like. This shows what the model uses, and not what causes what."
    )
    others = [f"Each of the other {len(importance) - len(shown):,} columns has less."] * (len(importance) > len(shown))
    rows = [[name, number(value, decimals, signed=True)] for name, value in shown]
    return Table(["Column", "Further error\nwhen it is swapped"], rows, [note, *others])


def drivers(importance: Mapping[str, float], entity: Container[str]) -> str:
    """The columns that matter, greatest first."""
    greatest = max(importance.values(), default=0)
    names = (name for name, value in importance.items() if value > MATTERS * greatest > 0)
    return some(f"{name} (with its history)" if name in entity else name for name in names)
