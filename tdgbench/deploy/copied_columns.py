"""The columns that `predict` copies from its table into its result."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.reading.cells import TEXT, matching, missing
from tdgbench.reading.numbers import choose_reading, readings_of
from tdgbench.reading.raw_table import Names, RawTable
from tdgbench.tables.fitted_table import FittedTable

# It does not match 007, +49, 1.2.3 or a whole number too long for a float, which are codes.
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14}|[1-9]\d?\d?([.,]\d{3}){1,4})([.,]\d+([eE][-+]?\d\d?)?|[eE][-+]\d\d?)?$"


def copied_columns(
    table: RawTable, fitted: FittedTable, keep: Names | None, taken: Collection[str]
) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
    """Return the columns to copy, by heading; and how a text file spells those of them that became numbers."""
    if not keep:
        return {}, {}
    not_numbers = [column.name for column in fitted.spec.columns if column.kind != "number" and column.role != "unused"]
    not_numbers += [column.name for column in fitted.spec.time]
    columns = {}
    spellings = {}
    for name in table.named(keep):
        heading = f"input_{name}" if name in taken else name
        columns[heading] = table.written[name].reset_index(drop=True)
        numbers = None if name in map(table.find, not_numbers) else _as_numbers(table, name)
        if numbers is not None:
            spellings[heading] = columns[heading]
            columns[heading] = numbers
    return columns, spellings


def _as_numbers(table: RawTable, name: str) -> pd.Series | None:
    """Return a text file's column as numbers if that loses nothing. 1.1 and 1.10, say, may be two versions."""
    cells = table.cells[name]
    if name in table.dtypes or cells.dtype != TEXT:
        return None
    is_plain = matching(cells, _PLAIN_NUMBER)
    if not is_plain.any() or not (is_plain | missing(cells)).all():
        return None
    try:
        values = pd.Series(choose_reading(table, name, readings_of(cells)).values)
    except TdgError:  # The decimal mark is in doubt.
        return None
    if values.count() != is_plain.sum() or values.nunique() != cells[is_plain].nunique():
        return None
    if matching(cells[is_plain], "[.,eE]").any():
        return values
    return values.astype(np.int64 if is_plain.all() else "Int64")
