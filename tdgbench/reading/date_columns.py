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
from tdgbench.reading.numeric_dates import (
    YEAR_POINT_MONTH,
    YEARS,
    guess_numeric_style,
    is_year_point_month,
    read_numeric_dates,
)
from tdgbench.reading.raw_table import RawTable

# The dtype of quarters or years that are not the calendar's.
_FISCAL_DTYPE = re.compile(r"period\[(\d*[QY]-(?!DEC)\w+)\]")
_YEAR_OR_QUARTER = re.compile(r"(19|2[01])\d\d(q[1-4])?")


def dates_in(table: RawTable, cells: pd.Series, usual: Format) -> Dates:
    """Return a column's dates, which may be text or numbers, since a spreadsheet turns the one into the other."""
    fiscal = usual.fiscal or fiscal_year(table, cells)
    if fiscal and cells.dtype.kind != "M":
        cells = cells.astype(object).map(lambda cell: _first_day(cell, fiscal), na_action="ignore").astype(object)
    style = guess_style(cells, usual.style)
    dates = read_dates(table, cells, usual.style) if style is None else _numeric_dates(cells, style)
    return replace(dates, spelling=replace(dates.spelling, fiscal=fiscal))


def guess_style(cells: pd.Series, usual_style: str) -> str | None:
    """Return the style in which a column writes dates as numbers, "" if it fits none, or None if it holds text."""
    if is_year_point_month(cells, usual_style):
        return YEAR_POINT_MONTH
    if is_text(cells, usual_style):
        return None
    return guess_numeric_style(readings_of(cells)[0].values)


def fiscal_year(table: RawTable, cells: pd.Series) -> str:
    """Return the frequency, such as Q-MAR, that a frame declares for a column of fiscal quarters or years, or ""."""
    declared = _FISCAL_DTYPE.fullmatch(str(table.dtypes.get(str(cells.name))))
    return declared[1] if declared else ""


def is_text(cells: pd.Series, usual_style: str = "") -> bool:
    """Return whether a column should be read as text and not as numbers.

    Dates come first, since 01.2024 is a number too. But 2024.08 is a share of the year where a model's times were.
    """
    if share_of_dates(cells) == 1 and usual_style != YEARS:
        return True
    numbers = readings_of(cells)[0]
    return bool(np.isfinite(numbers.values).sum() <= numbers.unread.sum())


def _numeric_dates(cells: pd.Series, style: str) -> Dates:
    """Return a column of numbers as dates in this style, and refuse a cell that does not fit it."""
    numbers = readings_of(cells)[0]
    dates = read_numeric_dates(numbers.values, style)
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
