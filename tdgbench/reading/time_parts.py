"""Reading a column that holds one part of the time, such as the month or the hour."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import by_value, first_of, key_of, missing
from tdgbench.reading.date_cells import MONTHS, read_clock
from tdgbench.reading.dates import Dates, share_of_dates
from tdgbench.reading.numbers import readings_of

# The parts, from the largest to the smallest, each with its length in seconds.
PART_SECONDS = {
    "year": 365.25 * DAY,
    "quarter": 365.25 * DAY / 4,
    "month": 365.25 * DAY / 12,
    "week": 7 * DAY,
    "day": DAY,
    "hour": 3600.0,
    "minute": 60.0,
    "second": 1.0,
}
WITHIN_A_DAY = ("hour", "minute", "second")
_FIRST_AND_LAST = {
    "year": (0, 9999),
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (0, 53),
    "day": (1, 366),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60),
}
_NAMED_VALUES = {"month": MONTHS, "quarter": {"q1": 1, "q2": 2, "q3": 3, "q4": 4}}

# The styles of a column of hours. With none of them, it holds plain numbers of hours.
CLOCK = "clock"  # 18:30
SHARE_OF_DAY = "share of a day"  # 0.77
HHMM = "hhmm"  # 1830


def guess_hour_style(cells: pd.Series, usual_style: str) -> str:
    """Return the style of a column of hours. `usual_style` is a model's, which settles whether 30 means 00:30."""
    numbers = readings_of(cells)[0]
    known = numbers.values[np.isfinite(numbers.values)]
    if len(known) == 0 or np.isfinite(read_clocks(cells).seconds).sum() >= len(known):
        return CLOCK
    if numbers.unit == "days":
        return SHARE_OF_DAY
    if usual_style == HHMM or np.median(known) >= 100:
        return HHMM
    return SHARE_OF_DAY if known.max() < 1 else ""


def read_part(cells: pd.Series, part: str, style: str) -> np.ndarray:
    """Return how many of its part each cell gives, or NaN. Hours may have a fraction."""
    if part == "hour" and style == CLOCK:
        return read_clocks(cells).seconds / 3600
    values = readings_of(cells)[0].values
    if part == "hour" and style == SHARE_OF_DAY:
        return np.round(values * DAY) / 3600
    if part == "hour" and style == HHMM:
        hours, minutes = np.divmod(values, 100)
        return np.where(minutes < 60, hours + minutes / 60, np.nan)
    if part in _NAMED_VALUES:
        named_values = by_value(cells, lambda cell: _NAMED_VALUES[part].get(key_of(cell), math.nan), math.nan, float)
        return np.where(np.isnan(values), named_values, values)
    return values


def require_possible(cells: pd.Series, part: str, values: np.ndarray, has_bounds: bool) -> None:
    """Refuse a cell that could not be read as this part, or that lies past its bounds, such as a month 13."""
    first, last = _FIRST_AND_LAST[part]
    fits = (values >= first) & (values < last + 1) if has_bounds else np.isfinite(values)
    is_wrong = ~fits & ~missing(cells)
    if is_wrong.any():
        raise TdgError(
            f"{first_of(cells, is_wrong)} cannot be the {part}; correct it, or check the order in {option('time')}"
        )


def seconds_in(values: dict[str, np.ndarray]) -> np.ndarray | float:
    """Return the seconds that parts add to the start of a larger one. Day 1 and hour 0 add none."""
    seconds: np.ndarray | float = 0.0
    for part, counts in values.items():
        first, _ = _FIRST_AND_LAST[part]
        seconds = seconds + (counts - first) * PART_SECONDS[part]
    return seconds


def read_clocks(cells: pd.Series) -> Dates:
    """Return times of day such as 18:30 CET as dates on 1 January 1970. The seconds of any other cell are NaN."""
    has_days = share_of_dates(cells) > 0.5  # spreadsheets put a day in 1899 before a time of day
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    clocks = [read_clock(_clock_text(cell, has_days)) for cell in distinct.tolist()]
    seconds, offsets, names = zip(*clocks, strict=True)
    zone_names = np.array(names, object)[codes] if any(names) else None
    return Dates(np.array(seconds)[codes], np.array(offsets)[codes], zone_names=zone_names)


def _clock_text(cell: Any, has_day: bool) -> str:
    if has_day:
        return re.split("[T ]", str(cell), maxsplit=1)[-1]
    return cell if isinstance(cell, str) else ""
