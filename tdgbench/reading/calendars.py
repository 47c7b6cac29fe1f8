"""Turning a year with a month and a day, or with a week, into seconds since 1970."""

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY, seconds_of

WEEK = 7 * DAY
_FIRST_MONDAY = 4 * DAY  # 5 January 1970
# For each way to number weeks, the day of January that is always in week 1. "us" is the calendar of the CDC.
_DAY_IN_WEEK_ONE = {"iso": 4, "us": 4, "monday": 7, "sunday": 7}
KINDS_OF_WEEKS = tuple(_DAY_IN_WEEK_ONE)
_STARTS_ON_SUNDAY = ("us", "sunday")
_HAS_WEEK_ZERO = ("monday", "sunday")


def calendar_seconds(year: np.ndarray, month: np.ndarray | int = 1, day: np.ndarray | int = 1) -> np.ndarray:
    """Return the start of each day, or NaN where there is no such day."""
    is_valid = _is_whole_up_to(year, 9999) & _is_whole_up_to(month, 12) & _is_whole_up_to(day, 31)
    months_since_1970 = np.where(is_valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    days_into_month = np.where(is_valid, day - 1, 0).astype(np.int64)
    months = months_since_1970.astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + days_into_month.astype("timedelta64[D]")
    is_in_its_month = dates.astype("datetime64[M]") == months
    return np.where(is_valid & is_in_its_month, seconds_of(dates), np.nan)


def _is_whole_up_to(values: np.ndarray | int, last: int) -> np.ndarray:
    return (np.floor(values) == values) & (values >= 1) & (values <= last)


def week_seconds(year: np.ndarray, week: np.ndarray, kind: str) -> np.ndarray:
    """Return the start of each week's Monday, or NaN where there is no such week.

    With no kind, week 1 starts on 1 January.
    """
    new_year = calendar_seconds(year)
    if not kind:
        return new_year + np.maximum(week - 1, 0) * WEEK
    lead = DAY if kind in _STARTS_ON_SUNDAY else 0  # by which a week starts before its Monday
    in_week_one = new_year + (_DAY_IN_WEEK_ONE[kind] - 1) * DAY + lead
    first_monday = in_week_one - (in_week_one - _FIRST_MONDAY) % WEEK
    monday = first_monday + (week - 1) * WEEK
    if kind in _HAS_WEEK_ZERO:
        return np.maximum(monday, new_year)
    middle_day = monday - lead + 3 * DAY  # a week belongs to the year that holds this day
    return np.where((week >= 1) & (middle_day < calendar_seconds(year + 1)), monday, np.nan)


def guess_kind_of_weeks(year: np.ndarray, week: np.ndarray) -> str:
    """Return the first way to number weeks in which all these weeks exist and differ."""
    distinct = pd.DataFrame({"year": year, "week": week}).dropna().drop_duplicates()
    years = distinct["year"].to_numpy()
    weeks = distinct["week"].to_numpy()
    kinds = _HAS_WEEK_ZERO if (weeks == 0).any() else ("iso", "us")
    for kind in kinds:
        if pd.Series(week_seconds(years, weeks, kind)).nunique() == len(weeks):
            return kind
    return kinds[0]
