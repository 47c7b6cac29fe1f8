"""Reading a column of dates that are written as text, and guessing its one order of day, month and year."""

import math
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from tdgbench.core.dates import moments_of, seconds_of
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import TEXT, by_value, cast, first_of, means_missing, missing
from tdgbench.reading.date_cells import ORDERS, is_date, read_day, split_date
from tdgbench.reading.raw_table import RawTable

_EARLIEST = read_day("1000-01-01", "ymd")
_LATEST = read_day("2999-12-31", "ymd")
_ISO_OFFSET = r"(Z|[-+]\d\d:?\d?\d?)$"
_STARTS_WITH_POINTS = re.compile(r"\d+\. ?\d+\.")


@dataclass(frozen=True, eq=False)
class Dates:
    """A column read as dates."""

    seconds: np.ndarray  # since 1970, on the clock as written; NaN where a cell is missing
    offsets: np.ndarray | float = math.nan  # of each cell's clock from UTC, in seconds; NaN where it gives none
    spelling: Format = field(default_factory=Format)
    meaning: str = "dates"  # how the column was read, in words
    zone_names: np.ndarray | None = None  # each cell's name for its clock, such as CET, or ""; None if none has one


def share_of_dates(cells: pd.Series) -> float:
    """Return the share of dates among a few hundred distinct values from all over a column."""
    if cells.dtype.kind == "M":
        return 1.0
    if cells.dtype.kind != "O":
        return 0.0
    filled_rows = np.flatnonzero(cells.notna())
    is_sampled = np.zeros(len(cells), bool)  # to take rows by their numbers, Arrow would first copy the whole column
    is_sampled[filled_rows[:: 1 + len(filled_rows) // 5000]] = True
    values = [cell for cell in cells[is_sampled].unique()[:300].tolist() if not means_missing(cell)]
    if not values:
        return 0.0
    return sum(is_date(cell) for cell in values) / len(values)


def read_dates(table: RawTable, cells: pd.Series, usual_order: str = "") -> Dates:
    """Return the dates in a column of text, or of a frame's dates. `usual_order` settles one that fits two orders."""
    if cells.dtype.kind == "M":
        return _typed_dates(cells)
    iso_dates = _iso_dates(cells)
    if iso_dates is not None:
        return iso_dates

    given_order = table.spec.date_order
    days, clocks = _split_dates(cells)
    orders = [given_order] if given_order else ORDERS
    readings = {order: _read_days(days, order) + clocks.seconds for order in orders}
    fitting = _fitting_readings(cells, readings, given_order)
    if len(fitting) > 1 and not _differ(fitting).any():  # the order makes no difference, as in 31 Jan 2024
        return replace(clocks, seconds=next(iter(fitting.values())))

    order = guess_order(cells, fitting, usual_order)
    _require_unswapped(cells, fitting[order])
    if usual_order in ORDERS and not given_order and order != usual_order:
        warning = f"column {cells.name!r} fits the order {order} and not {usual_order}, and was read so"
        table.warn("other-date-order", warning)
    return replace(clocks, seconds=fitting[order], spelling=Format(order), meaning=f"dates in the order {order}")


def guess_order(cells: pd.Series, fitting: dict[str, np.ndarray], usual_order: str) -> str:
    """Return one of the orders that fit every cell, or ask the user for it. `fitting` has the seconds in each."""
    if usual_order in fitting:
        return usual_order
    likely = dict(fitting)
    spans = {order: np.nanmax(seconds) - np.nanmin(seconds) for order, seconds in fitting.items()}
    if "ymd" in likely and spans["ymd"] > 2 * min(spans.values()):  # it takes the days of 31/01/20 for years
        del likely["ymd"]
    if "dmy" in likely and _STARTS_WITH_POINTS.match(str(cells.dropna().iloc[0])):  # with points, the day is first
        likely.pop("mdy", None)
    doubtful = _differ(likely)
    if doubtful.any():
        flags = " or ".join(option("date_order", order) for order in likely)
        raise TdgError(f"{first_of(cells, doubtful)} can be read as more than one date, like the others; give {flags}")
    return next(iter(likely))


def _typed_dates(cells: pd.Series) -> Dates:
    seconds = seconds_of(cells.dt.tz_localize(None).to_numpy())
    if cells.dt.tz is None:
        return Dates(seconds)
    instants = seconds_of(cells.dt.tz_convert(None).to_numpy())
    return Dates(seconds, np.round(seconds - instants))


def _iso_dates(cells: pd.Series) -> Dates | None:
    """Return Arrow's fast reading, or None unless all cells are ISO dates, and all or none of them have an offset."""
    if cells.dtype != TEXT:
        return None
    seconds = _iso_seconds(cells, None)
    offsets: np.ndarray | float = math.nan
    if seconds is None:
        instants = _iso_seconds(cells, "UTC")
        if instants is None:
            return None
        seconds = _iso_seconds(cells.str.replace(_ISO_OFFSET, "", regex=True), None)
        if seconds is None:
            return None
        offsets = np.round(seconds - instants)
    if (seconds < _EARLIEST).any() or (seconds > _LATEST).any():
        return None
    return Dates(seconds, offsets)


def _iso_seconds(cells: pd.Series, zone: str | None) -> np.ndarray | None:
    """Return ISO dates as seconds, or None if any cell is not one. Arrow wants offsets if and only if it has a zone."""
    try:
        moments = cast(cells, pa.timestamp("us", zone))
    except pa.ArrowInvalid:
        return None
    return seconds_of(np.asarray(moments.cast(pa.timestamp("us"))), "us")


def _split_dates(cells: pd.Series) -> tuple[pd.Series, Dates]:
    """Return the text of each cell's day, and its time of day as a date on 1 January 1970."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    days, seconds, offsets, names = zip(*map(split_date, distinct.tolist()), strict=True)
    day_codes, distinct_days = pd.factorize(np.array(days, object))
    zone_names = np.array(names, object)[codes] if any(names) else None
    clocks = Dates(np.array(seconds)[codes], np.array(offsets)[codes], zone_names=zone_names)
    return pd.Series(pd.Categorical.from_codes(day_codes[codes], distinct_days)), clocks


def _read_days(days: pd.Series, order: str) -> np.ndarray:
    return by_value(days, lambda day: read_day(day, order), math.nan)


def _fitting_readings(cells: pd.Series, readings: dict[str, np.ndarray], given_order: str) -> dict[str, np.ndarray]:
    """Return the readings in which every cell is a date or is missing, and refuse a column that has none."""
    is_present = ~missing(cells)
    unread = {order: np.isnan(seconds) & is_present for order, seconds in readings.items()}
    fitting = {order: seconds for order, seconds in readings.items() if not unread[order].any()}
    if not fitting:
        fewest_unread = min(unread.values(), key=np.sum)
        manner = f"in the order {given_order}" if given_order else "like the others"
        raise TdgError(
            f"{first_of(cells, fewest_unread)} is not a date {manner}; correct it, or give it to {option('na_values')}"
        )
    return fitting


def _differ(readings: dict[str, np.ndarray]) -> np.ndarray:
    """Return where the readings give different dates."""
    return np.ptp(list(readings.values()), axis=0) > 0


def _require_unswapped(cells: pd.Series, seconds: np.ndarray) -> None:
    """Refuse dates of which a spreadsheet swapped some days and months.

    One that is set to the other order converts the dates up to the 12th, wrongly, and leaves the rest as text.
    """
    is_known = ~np.isnan(seconds)
    is_converted = cells[is_known].str.match(r"\d{4}-").to_numpy(bool)
    is_early = pd.DatetimeIndex(moments_of(seconds[is_known])).day <= 12
    if is_early.sum() > 2 and (~is_early).sum() > 2 and (is_converted == is_early).all():
        raise TdgError(
            f"{first_of(cells[is_known], is_converted)}: only the dates up to the 12th are written year first, so a "
            "spreadsheet may have swapped their day and month; use the file as it was before, or spell all dates alike"
        )
