"""Times with offsets from UTC, put on one clock so that an instant has one time however it is written.

The clock is that of the table that a model was fitted on, since days, months and the hour of day are local.
"""

import datetime
import re
import zoneinfo
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tdgbench.tables.cells import TEXT, RawTable, by_value
from tdgbench.tables.dates import Dates, moments_of, seconds_of

_OFFSET = r"(?i)(?::\d\d|[ t]\d\d?[.h]\d\d|t\d{6})[\d:.,apm ]*(?P<zone>(?:z|utc|gmt)? ?[-+]\d\d:?\d?\d?|z|utc|gmt)"
_LIKELIEST = ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "Europe/Berlin")


def on_one_clock(table: RawTable, cells: pd.Series, dates: Dates, zone: str | None) -> Dates:
    """With `zone` None, the column's own is found. With "", and without an offset, the clock counts as written."""
    offsets = np.zeros(len(cells)) if dates.spelling.startswith("Unix") else _offsets(cells, dates)
    instants = dates.seconds - offsets
    known = np.isfinite(instants)
    if known.any() and zone == "" and offsets[known].any():
        table.warnings.append(f"the model knows no time zone, so the offsets in column {cells.name!r} were ignored")
    if not known.any() or zone == "":
        return replace(dates, zone=zone or "")
    zone = zone or getattr(getattr(cells.dtype, "tz", None), "key", "") or _zone_of(instants[known], offsets[known])
    whole = moments_of(instants[known])
    local = pd.DatetimeIndex(whole, tz="UTC").tz_convert(clock_of(zone)).tz_localize(None)
    shifts = np.zeros(len(cells))
    shifts[known] = seconds_of(local.to_numpy()) - seconds_of(whole)
    seconds = np.where(known, dates.seconds + (shifts - offsets), dates.seconds)
    spelling = f"{dates.spelling}, on the clock of {zone}"
    return replace(dates, seconds=seconds, spelling=spelling, zone=zone, offsets=shifts if known.all() else 0)


def clock_of(zone: str) -> datetime.tzinfo:
    if zone == "UTC" or zone.startswith(("UTC+", "UTC-")):
        return datetime.timezone(datetime.timedelta(seconds=_seconds_ahead(zone)))
    return zoneinfo.ZoneInfo(zone)


def _offsets(cells: pd.Series, dates: Dates) -> np.ndarray:
    """Seconds ahead of UTC; NaN where none is given."""
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        return np.round(dates.seconds - seconds_of(cells.dt.tz_convert(None).to_numpy()))
    if dates.bare or cells.dtype.kind != "O":
        return np.full(len(cells), np.nan)
    written = pc.struct_field(pc.extract_regex(pa.array(cells.astype(TEXT)), _OFFSET), "zone")
    return by_value(written.to_pandas(), _seconds_ahead, np.nan, float)


def _seconds_ahead(text: str) -> float:
    found = re.search(r"([-+])(\d\d):?(\d\d)?", text)
    return int(f"{found[1]}60") * min(60 * int(found[2]) + int(found[3] or 0), 1439) if found else 0


def _zone_of(instants: np.ndarray, offsets: np.ndarray) -> str:
    """The one offset; or a zone that changes its clock when the offsets do; or, for rows from many places, UTC."""
    order = np.argsort(instants)
    changes = np.flatnonzero(np.diff(offsets[order]))[:100]
    if not len(changes):
        return str(datetime.timezone(datetime.timedelta(seconds=offsets[0])))
    rows = order[[0, -1, *changes, *(changes + 1)]]
    moments = pd.DatetimeIndex(moments_of(instants[rows].clip(-6e10, 2e11)), tz="UTC").to_pydatetime()
    ahead = pd.to_timedelta(offsets[rows], "s")
    for zone in (*_LIKELIEST, *sorted(zoneinfo.available_timezones() - {"localtime"})):
        if all(at.astimezone(clock_of(zone)).utcoffset() == by for at, by in zip(moments, ahead, strict=True)):
            return zone
    return "UTC"
