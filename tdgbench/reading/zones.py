"""Times with offsets from UTC, put on one clock so that an instant has one time however it is written.

The clock is that of the table that a model was fitted on, since days, months and the hour of day are local.
"""

import datetime
import functools
import re
import zoneinfo
from dataclasses import replace

import numpy as np
import pandas as pd

from tdgbench.core.dates import moments_of, seconds_of
from tdgbench.reading.dates import Dates
from tdgbench.reading.raw_table import RawTable

_LIKELIEST = ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "Europe/Berlin")
_all_zones = functools.cache(zoneinfo.available_timezones)


def on_one_clock(table: RawTable, cells: pd.Series, dates: Dates, zone: str | None) -> Dates:
    """With `zone` None, the column's own is found. With "", and without an offset, the clock counts as written."""
    offsets = np.broadcast_to(dates.offsets, len(cells))
    known = np.isfinite(instants := dates.seconds - offsets)
    if zone == "" and offsets[known].any():
        table.warn(
            "offsets-ignored", f"the model knows no time zone, so the offsets in column {cells.name!r} were ignored"
        )
    if not known.any() or zone == "":
        return replace(dates, offsets=0, spelling=replace(dates.spelling, zone=zone or ""))
    zone = zone or _declared_zone(table.dtypes.get(str(cells.name))) or _zone_of(instants[known], offsets[known])
    whole, shifts = moments_of(instants[known]), np.zeros(len(cells))
    local = pd.DatetimeIndex(whole, tz="UTC").tz_convert(clock_of(zone)).tz_localize(None)
    shifts[known] = seconds_of(local.to_numpy()) - seconds_of(whole)
    seconds = np.where(known, dates.seconds + (shifts - offsets), dates.seconds)
    spelling = replace(dates.spelling, zone=zone)
    return Dates(seconds, shifts if known.all() else 0, spelling, f"{dates.meaning}, on the clock of {zone}")


def clock_of(zone: str) -> datetime.tzinfo | None:
    if zone == "UTC" or zone.startswith(("UTC+", "UTC-")):
        return datetime.datetime.strptime(zone[3:] or "Z", "%z").tzinfo
    return zoneinfo.ZoneInfo(zone)


def _declared_zone(dtype: object) -> str:
    """zoneinfo, pytz and Arrow print a zone's name, and dateutil the path of its file."""
    printed = str(getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", ""))
    name = re.sub(r"^tzfile\('(?:.*zoneinfo/)?(.*)'\)$", r"\1", printed)
    return name if name in _all_zones() else ""


def _zone_of(instants: np.ndarray, offsets: np.ndarray) -> str:
    """The one offset; or a zone that changes its clock when the offsets do; or, for rows from many places, UTC."""
    order = np.argsort(instants)
    changes = np.flatnonzero(np.diff(offsets[order]))[:100]
    if not len(changes):
        return str(datetime.timezone(datetime.timedelta(seconds=float(offsets[0]))))
    rows = order[[0, -1, *changes, *(changes + 1)]]
    moments = pd.DatetimeIndex(moments_of(instants[rows].clip(-6e10, 2e11)), tz="UTC").to_pydatetime()
    ahead = pd.to_timedelta(offsets[rows], "s")
    for zone in (*_LIKELIEST, *sorted(_all_zones() - {"localtime"})):
        if all(at.astimezone(clock_of(zone)).utcoffset() == by for at, by in zip(moments, ahead, strict=True)):
            return zone
    return "UTC"
