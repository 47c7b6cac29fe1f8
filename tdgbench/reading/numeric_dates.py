"""Dates written as numbers: years, 20240131, a spreadsheet's day numbers, Unix time. Their size tells them apart."""

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY, seconds_of
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.reading.cells import first_of
from tdgbench.reading.dates import Dates
from tdgbench.reading.numbers import readings_of

_SPREADSHEET_1970 = 25_569
_UNIX = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_FIELDS = ("YYYY", "MM", "DD", "hh", "mm", "ss")
# The day of January that week 1 holds, and whether weeks start a day early, on Sunday. "us" is the CDC's calendar.
_WEEKS = {"iso": (4, 0), "us": (4, 1), "monday": (7, 0), "sunday": (7, 1)}
_YEAR_POINT_MONTH = "year.month"
_UNPADDED = {*range(10, 100, 10), 11, 12}  # the hundredths of 2024.1 to 2024.12, where January and October are one


def numbers_as_dates(values: np.ndarray) -> Dates | None:
    """The spelling that fits the middle value; its seconds are NaN for any value that does not fit it."""
    middle = float(np.nanquantile(values, 0.5, method="lower"))
    if 1000 <= middle < 3000:
        seconds = _years(np.where((values >= 1000) & (values < 3000), values, np.nan))
        return Dates(seconds, spelling=Format("years"), meaning="years")
    if 10_000 <= middle < 80_000:
        days = np.where((values > 60) & (values < 110_000), values - _SPREADSHEET_1970, np.nan)
        return Dates(np.round(days * DAY), meaning="a spreadsheet's day numbers")
    for fields in range(2, len(_FIELDS) + 1):
        if 1900 <= middle / 100 ** (fields - 1) < 2100:
            seconds = _packed(values, fields)
            if np.isfinite(seconds).sum() > 0.9 * np.isfinite(values).sum():
                return Dates(seconds, meaning="".join(_FIELDS[:fields]))
    for unit, per_second in _UNIX.items():
        if 3e8 <= middle / per_second < 5e9:
            seconds = values / per_second
            return Dates(np.where((seconds > 0) & (seconds < 1e10), seconds, np.nan), 0, meaning=f"Unix {unit}")
    return None


def calendar_seconds(year: np.ndarray, month: np.ndarray | int = 1, day: np.ndarray | int = 1) -> np.ndarray:
    """NaN where there is no such day."""
    parts = pd.DataFrame({"year": year, "month": month, "day": day}, dtype=float)
    valid = ((parts % 1 == 0) & (parts >= 1) & (parts <= [9999, 12, 31])).all(axis=1).to_numpy()
    years, months, days = np.where(valid, parts.to_numpy().T, 1).astype(np.int64)
    first = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    dates = first.astype("datetime64[D]") + (days - 1).astype("timedelta64[D]")
    return np.where(valid & (dates.astype("datetime64[M]") == first), seconds_of(dates), np.nan)


def week_seconds(year: np.ndarray, week: np.ndarray, kind: str) -> np.ndarray:
    """Each week's Monday, by one of `_WEEKS`. With no kind, as in older models, week 1 starts on 1 January."""
    first = calendar_seconds(year)
    if not kind:
        return first + np.maximum(week - 1, 0) * 7 * DAY
    day, early = _WEEKS[kind]
    inside = first + (day - 1 + early) * DAY
    monday = inside - (inside + 3 * DAY) % (7 * DAY) + (week - 1) * 7 * DAY
    if kind in ("monday", "sunday"):
        return np.maximum(monday, first)
    return np.where((week >= 1) & (monday + (3 - early) * DAY < calendar_seconds(year + 1)), monday, np.nan)


def kind_of_weeks(year: np.ndarray, week: np.ndarray) -> str:
    """The first in which all these weeks exist and differ. Only two kinds have a week 0."""
    year, week = pd.DataFrame({"year": year, "week": week}).dropna().drop_duplicates().to_numpy().T
    kinds = ("monday", "sunday") if (week == 0).any() else ("iso", "us")
    fitting = (kind for kind in kinds if pd.Series(week_seconds(year, week, kind)).nunique() == len(week))
    return next(fitting, kinds[0])


def year_point_month(cells: pd.Series, usual_style: str = "") -> Dates | None:
    """2024.01 to 2024.12. As a number, October has lost its zero, and the other months show that."""
    if usual_style == "years" or not (cells.dtype.kind in "iuf" or _may_be_years(cells)):
        return None
    numbers = readings_of(cells)[0]
    known = np.isfinite(numbers.values)
    year, month = np.divmod(np.round(100 * numbers.values, 6), 100)
    if numbers.unread.any() or not known.any() or not ((year >= 1000) & (year < 3000))[known].all():
        return None
    months, typed = set(month[known]), not isinstance(cells[known].iloc[0], str)
    if typed and np.ptp(year[known]) and (months == {10, 20, 30, 40} or {11, 20} <= months <= _UNPADDED):
        raise TdgError(
            f"{first_of(cells, month == 20)} may be a year with a month, a quarter or a fraction; "
            "write the column as 2024-02, as 2024Q2, or as dates"
        )
    shown = min(months) < 10 or usual_style == _YEAR_POINT_MONTH or (typed and max(months) > 10)
    if not shown or not months <= set(range(1, 13)):
        return None
    return Dates(calendar_seconds(year, month), spelling=Format(_YEAR_POINT_MONTH), meaning="YYYY.MM")


def _may_be_years(cells: pd.Series) -> bool:
    """A look at the first cells spares a long column of dates being read as numbers."""
    return cells.dtype.kind == "O" and not readings_of(cells.head(20))[0].unread.any()


def _years(values: np.ndarray) -> np.ndarray:
    """A fraction is a share of the year. If all are whole months or days, to the digits given, they are those."""
    year, share = np.floor(values), values % 1
    start, end = calendar_seconds(year), calendar_seconds(year + 1)
    digit = next((10.0**-n for n in range(2, 5) if np.nanmax(np.abs(values - values.round(n))) < 1e-9), 2e-4)
    if np.nanmax(np.abs(share - (months := np.round(12 * share)) / 12)) < digit:
        return calendar_seconds(year + months // 12, months % 12 + 1)
    days = share * (end - start) / DAY
    return start + DAY * (days.round() if np.nanmax(np.abs(days - days.round())) < 366 * digit else days)


def _packed(values: np.ndarray, fields: int) -> np.ndarray:
    year = values // 100 ** (fields - 1)
    rest = [values // 100**place % 100 for place in reversed(range(fields - 1))]
    seconds = calendar_seconds(np.where((year >= 1000) & (values % 1 == 0), year, np.nan), *rest[:2])
    for part, length, most in zip(rest[2:], (3600, 60, 1), (24, 59, 60), strict=False):
        seconds += np.where(part <= most, part * length, np.nan)
    return seconds
