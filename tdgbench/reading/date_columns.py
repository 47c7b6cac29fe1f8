"""Reading a column of dates, whether they are written as text or as numbers."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.reading.cells import first_of, key_of
from tdgbench.reading.dates import Dates, read_dates, share_of_dates
from tdgbench.reading.numbers import readings_of
from tdgbench.reading.numeric_dates import numbers_as_dates, year_point_month
from tdgbench.reading.raw_table import RawTable

# The dtype of quarters or years that are not the calendar's.
_FISCAL_DTYPE = re.compile(r"period\[(\d*[QY]-(?!DEC)\w+)\]")
_YEAR_OR_QUARTER = re.compile(r"(19|2[01])\d\d(q[1-4])?")


def dates_in(table: RawTable, cells: pd.Series, usual: Format) -> Dates:
    """Return a column's dates, which may be text or numbers, since a spreadsheet turns the one into the other."""
    fiscal = usual.fiscal or fiscal_year(table, cells)
    if fiscal and cells.dtype.kind != "M":
        cells = cells.astype(object).map(lambda cell: _first_day(cell, fiscal), na_action="ignore").astype(object)
    dates = year_point_month(cells, usual.style)
    if dates is None and is_text(cells, usual.style):
        dates = read_dates(table, cells, usual.style)
    if dates is None:
        dates = _numeric_dates(cells)
    return replace(dates, spelling=replace(dates.spelling, fiscal=fiscal))


def fiscal_year(table: RawTable, cells: pd.Series) -> str:
    """Return the frequency, such as Q-MAR, that a frame declares for a column of fiscal quarters or years, or ""."""
    declared = _FISCAL_DTYPE.fullmatch(str(table.dtypes.get(str(cells.name))))
    return declared[1] if declared else ""


def is_text(cells: pd.Series, usual_style: str = "") -> bool:
    """Return whether a column should be read as text and not as numbers.

    Dates come first, since 01.2024 is a number too. But 2024.08 is a share of the year where a model's times were.
    """
    if share_of_dates(cells) == 1 and usual_style != "years":
        return True
    numbers = readings_of(cells)[0]
    return bool(np.isfinite(numbers.values).sum() <= numbers.unread.sum())


def _numeric_dates(cells: pd.Series) -> Dates:
    numbers = readings_of(cells)[0]
    dates = numbers_as_dates(numbers.values) or Dates(np.full(len(cells), np.nan))
    unread = numbers.unread | (np.isnan(dates.seconds) & np.isfinite(numbers.values))
    if unread.any():
        raise TdgError(f"{first_of(cells, unread)} is not a date; correct it, or leave the cell empty")
    return dates


def _first_day(cell: Any, frequency: str) -> Any:
    """Return the first day of a fiscal quarter or year, and any other cell as it is.

    2024Q1 of a year that ends in March starts in April 2023.
    """
    if _YEAR_OR_QUARTER.fullmatch(key_of(cell)):
        return pd.Period(key_of(cell), frequency).start_time.isoformat()
    return cell
