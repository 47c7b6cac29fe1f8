"""Dates written as numbers: years, 20240131, a spreadsheet's day numbers, Unix time. Their size tells them apart."""

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY, seconds_of
from tdgbench.reading.dates import Dates
from tdgbench.reading.raw_table import Spelling

_SPREADSHEET_1970 = 25_569
_UNIX = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_FIELDS = ("YYYY", "MM", "DD", "hh", "mm", "ss")


def numbers_as_dates(values: np.ndarray) -> Dates | None:
    """The spelling that fits the middle value; its seconds are NaN for any value that does not fit it."""
    middle = float(np.nanquantile(values, 0.5, method="lower"))
    if 1000 <= middle < 3000:
        seconds = _years(np.where((values >= 1000) & (values < 3000), values, np.nan))
        return Dates(seconds, spelling=Spelling("years"), meaning="years")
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
    """Week 1 holds 4 January ("iso"), starts on the first Monday ("monday"), or, in older models, on 1 January."""
    first = calendar_seconds(year)
    if not kind:
        return first + np.maximum(week - 1, 0) * 7 * DAY
    inside = first + (3 if kind == "iso" else 6) * DAY
    start = inside - (inside + 3 * DAY) % (7 * DAY) + (week - 1) * 7 * DAY
    if kind == "monday":
        return np.maximum(start, first)
    return np.where((week >= 1) & (start + 3 * DAY < calendar_seconds(year + 1)), start, np.nan)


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
