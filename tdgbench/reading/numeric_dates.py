"""Reading dates that are written as numbers: years, 2024.01, 20240131, a spreadsheet's day numbers and Unix time."""

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.reading.calendars import calendar_seconds
from tdgbench.reading.cells import first_of
from tdgbench.reading.dates import Dates
from tdgbench.reading.numbers import readings_of

YEARS = "years"
YEAR_POINT_MONTH = "year.month"
SPREADSHEET_DAYS = "spreadsheet days"
PACKED_STYLES = ("YYYYMM", "YYYYMMDD", "YYYYMMDDhh", "YYYYMMDDhhmm", "YYYYMMDDhhmmss")
_PER_SECOND = {"Unix seconds": 1.0, "Unix milliseconds": 1e3, "Unix microseconds": 1e6, "Unix nanoseconds": 1e9}
_SPREADSHEET_1970 = 25_569
# The hundredths of 2024.1 to 2024.4, and of 2024.1 to 2024.12, where January and October are one number.
_UNPADDED_QUARTERS = {10, 20, 30, 40}
_UNPADDED_MONTHS = {10, 20, 30, 40, 50, 60, 70, 80, 90, 11, 12}


def guess_numeric_style(values: np.ndarray) -> str:
    """Return the style of dates that the size of the middle value shows, or "" if it fits none."""
    known = values[np.isfinite(values)]
    if len(known) == 0:
        return ""
    middle = float(np.quantile(known, 0.5, method="lower"))
    if 1000 <= middle < 3000:
        return YEARS
    if 10_000 <= middle < 80_000:
        return SPREADSHEET_DAYS
    for style in PACKED_STYLES:
        if 1900 <= _digits_of(middle, style, "YYYY") < 2100 and np.isfinite(_packed_seconds(known, style)).mean() > 0.9:
            return style
    for style, per_second in _PER_SECOND.items():
        if 3e8 <= middle / per_second < 5e9:
            return style
    return ""


def is_year_point_month(cells: pd.Series, usual_style: str = "") -> bool:
    """Return whether a column holds months such as 2024.01 to 2024.12, and refuse one that is ambiguous.

    As a number, October has lost its zero, so only the other months or a model's `usual_style` can show this.
    """
    if usual_style == YEARS or readings_of(cells.head(20))[0].unread.any():  # this spares most dates a full reading
        return False
    numbers = readings_of(cells)[0]
    is_known = np.isfinite(numbers.values)
    year, hundredths = _split_at_point(numbers.values)
    if numbers.unread.any() or not is_known.any() or not _is_year(year[is_known]).all():
        return False

    months = set(np.unique(hundredths[is_known]))
    is_typed = not isinstance(cells[is_known].iloc[0], str)
    is_unpadded = months == _UNPADDED_QUARTERS or {11, 20} <= months <= _UNPADDED_MONTHS
    if is_unpadded and np.ptp(year[is_known]) > 0 and not _shows_october(cells[is_known]):
        raise TdgError(
            f"{first_of(cells, hundredths == 20)} may be a year with a month, a quarter or a fraction; "
            "write the column as 2024-02, as 2024Q2, or as dates"
        )
    if not months <= set(range(1, 13)):
        return False
    return min(months) < 10 or (is_typed and max(months) > 10) or usual_style == YEAR_POINT_MONTH


def read_numeric_dates(values: np.ndarray, style: str) -> Dates:
    """Return numbers as dates in the given style. The seconds are NaN for a number that does not fit it."""
    spelling = Format(style)
    if style == YEARS:
        seconds = _decimal_year_seconds(np.where(_is_year(values), values, np.nan))
        return Dates(seconds, spelling=spelling, meaning=style)
    if style == YEAR_POINT_MONTH:
        year, month = _split_at_point(values)
        return Dates(calendar_seconds(year, month), spelling=spelling, meaning="YYYY.MM")
    if style == SPREADSHEET_DAYS:
        days = np.where((values > 60) & (values < 110_000), values - _SPREADSHEET_1970, np.nan)
        return Dates(np.round(days * DAY), spelling=spelling, meaning="a spreadsheet's day numbers")
    if style in PACKED_STYLES:
        return Dates(_packed_seconds(values, style), spelling=spelling, meaning=style)
    if style in _PER_SECOND:
        seconds = values / _PER_SECOND[style]
        seconds = np.where((seconds > 0) & (seconds < 1e10), seconds, np.nan)
        return Dates(seconds, offsets=0.0, spelling=spelling, meaning=style)
    return Dates(np.full(len(values), np.nan))


def _shows_october(cells: pd.Series) -> bool:
    """Return whether a cell is text such as 2024.10, whose zero a number would have lost."""
    return any(str(cell).strip().endswith("10") for cell in cells.unique())


def _is_year(values: np.ndarray) -> np.ndarray:
    return (values >= 1000) & (values < 3000)


def _split_at_point(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each number's whole part and its hundredths."""
    return np.divmod(np.round(100 * values, 6), 100)


def _decimal_year_seconds(values: np.ndarray) -> np.ndarray:
    """Return years whose fraction is a share of the year.

    If all of them are the starts of months, or of days, as far as their digits can tell, they are taken for those.
    """
    year = np.floor(values)
    share = values % 1
    precision = _precision_of(values)
    months = np.round(12 * share)
    if np.nanmax(np.abs(share - months / 12)) < precision:
        return calendar_seconds(year + months // 12, months % 12 + 1)
    start = calendar_seconds(year)
    days = share * (calendar_seconds(year + 1) - start) / DAY
    if np.nanmax(np.abs(days - days.round())) < 366 * precision:
        days = days.round()
    return start + days * DAY


def _precision_of(values: np.ndarray) -> float:
    """Return the size of the last decimal place that is used, of the second to the fourth."""
    for decimals in (2, 3, 4):
        if np.nanmax(np.abs(values - values.round(decimals))) < 1e-9:
            return 10.0**-decimals
    return 2e-4


def _packed_seconds(values: np.ndarray, style: str) -> np.ndarray:
    """Return whole numbers such as 20240131, whose digits `style` names, as seconds."""
    year = _digits_of(values, style, "YYYY")
    year = np.where((year >= 1000) & (values % 1 == 0), year, np.nan)
    month = _digits_of(values, style, "MM")
    day = _digits_of(values, style, "DD") if "DD" in style else 1
    seconds = calendar_seconds(year, month, day)
    for letters, length, last in (("hh", 3600, 24), ("mm", 60, 59), ("ss", 1, 60)):
        if letters in style:
            count = _digits_of(values, style, letters)
            seconds += np.where(count <= last, count * length, np.nan)
    return seconds


def _digits_of(values: np.ndarray | float, style: str, letters: str) -> np.ndarray:
    """Return the digits that stand where `style` has these letters. The year takes all the leading digits."""
    digits_after = len(style) - style.index(letters) - len(letters)
    leading = np.floor_divide(values, 10**digits_after)
    return leading if letters == "YYYY" else leading % 100
