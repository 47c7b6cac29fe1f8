"""The columns that hold a table's time."""

from itertools import pairwise

import numpy as np
import pandas as pd

from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.errors import TdgError, unknown
from tdgbench.options import option
from tdgbench.reading.calendars import KINDS_OF_WEEKS
from tdgbench.reading.numeric_dates import YEARS
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.times import Times, infer_times, read_times, require_one_time
from tdgbench.reading.zones import clocks_in


def guess_time(table: RawTable) -> list[ColumnSpec]:
    """Return the declared columns of the time, each with its kind and its format."""
    times = infer_times(table, table.spec.time, wants_calendar=bool(table.spec.every))
    table.found["times"] = times
    return list(times.columns)


def times_of(table: RawTable, spec: TableSpec) -> Times:
    """Return each row's time. With no column for it, that is the row's place."""
    return table.remembered("times", lambda: read_times(table, spec.time))


def require_sheets_in_turn(table: RawTable, times: np.ndarray) -> None:
    """Raise unless a workbook's sheets cover different times, since otherwise they need not be one table."""
    if len(table.sheets) < 2:
        return
    sheet_of_row = np.searchsorted(list(table.sheets.values()), table.row_numbers, side="right") - 1
    spans = []
    for index, name in enumerate(table.sheets):
        in_sheet = times[(sheet_of_row == index) & ~np.isnan(times)]
        if len(in_sheet):
            spans.append((in_sheet.min(), in_sheet.max(), name))
    spans.sort()
    for (_, end, earlier), (start, _, later) in pairwise(spans):
        if start <= end and not set(table.sheets) <= set(table.spec.sheets):
            raise TdgError(
                f"{table.name}: the sheets {earlier!r} and {later!r} have the same columns, and times in common; "
                f"name the sheet to read with {option('sheet')}, or several if they are parts of one table"
            )


def require_valid_formats(spec: TableSpec) -> None:
    """Raise for a style, a zone or a fiscal year that does not exist, or for columns that make no time together."""
    if all(column.kind for column in spec.time):
        require_one_time(spec.time)
    for column in spec.time:
        style = column.format.style
        if column.kind == "week" and style not in ("", *KINDS_OF_WEEKS):
            raise unknown(f"style of the weeks in {column.name!r}", style, KINDS_OF_WEEKS)
        if style == YEARS and column.kind not in ("", "date", "year"):
            raise TdgError(f"the column {column.name!r} has the kind {column.kind!r}, so its style cannot be {style!r}")
    for column in spec.columns:
        try:
            clocks_in(column.format.zone or "UTC")
            pd.Period("2000", column.format.fiscal or "Y")
        except (LookupError, ValueError, OSError, TdgError) as error:
            raise TdgError(f"the format of the column {column.name!r} is not valid: {error}") from None
