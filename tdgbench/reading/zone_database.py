"""Looking up time zones, by their names, by their offsets from UTC, and by abbreviations such as CET.

An instant is a number of seconds since 1970 in UTC, and an offset is the seconds by which a clock is ahead of UTC.
"""

import datetime
import functools
import re
import zoneinfo
from collections.abc import Iterable

import numpy as np
import pandas as pd

from tdgbench.core.dates import moments_of
from tdgbench.errors import TdgError
from tdgbench.options import option

# Where several zones fit as well, these are preferred. They also settle that PST is American, and not Philippine.
_LIKELIEST = (
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Europe/Berlin",
    "Europe/London",
    "Europe/Athens",
    "Australia/Sydney",
)
_FIXED_OFFSET = re.compile(r"UTC([-+].*)?")
_EARLIEST = -6e10  # the instants that `datetime` can hold, with a margin
_LATEST = 2e11


def zone_named(name: str) -> str:
    """Return the usual spelling of the zone that a user named, such as Europe/Berlin, UTC or UTC+02:00."""
    text = str(name).strip()
    offset = re.fullmatch(r"(?i:UTC)?([-+][01][0-9]:?[0-5][0-9])", text)
    if offset:
        return str(clock_of(f"UTC{offset[1]}"))
    zones = {zone.lower(): zone for zone in ("UTC", *every_zone())}
    if text.lower() not in zones:
        raise TdgError(f"{option('timezone')} takes a name such as Europe/Berlin, UTC or UTC+02:00, and not {name!r}")
    return zones[text.lower()]


@functools.cache
def clock_of(zone: str) -> datetime.tzinfo:
    """Return the clock of a zone such as Europe/Berlin or UTC+02:00, or raise `KeyError` or `ValueError`."""
    fixed = _FIXED_OFFSET.fullmatch(zone)
    if not fixed:
        return zoneinfo.ZoneInfo(zone)
    return datetime.datetime.strptime(fixed[1] or "Z", "%z").tzinfo or datetime.UTC


def fixed_zone(offset: float) -> str:
    """Return the name of a clock that always has this offset, such as UTC+02:00."""
    return str(datetime.timezone(datetime.timedelta(seconds=offset)))


@functools.cache
def every_zone() -> frozenset[str]:
    """Return the names of all the zones in the IANA database."""
    return frozenset(zoneinfo.available_timezones() - {"localtime"})


@functools.cache
def inhabited_zones() -> tuple[str, ...]:
    """Return the zones of places where people live, the likeliest first."""
    places = {zone for zone in every_zone() if "/" in zone and not zone.startswith(("Antarctica/", "Etc/"))}
    return (*_LIKELIEST, *sorted(places - set(_LIKELIEST)))


def offsets_at(zone: str, instants: np.ndarray) -> np.ndarray:
    """Return the zone's offset at each instant."""
    moments = moments_of(instants.clip(_EARLIEST, _LATEST))
    local = pd.DatetimeIndex(moments, tz="UTC").tz_convert(clock_of(zone)).tz_localize(None)
    return (local.to_numpy() - moments) / np.timedelta64(1, "s")


def offset_at(zone: str, instant: float) -> float:
    """Return the zone's offset at one instant."""
    moment = datetime.datetime.fromtimestamp(0, datetime.UTC)
    moment += datetime.timedelta(seconds=min(max(instant, _EARLIEST), _LATEST))
    return _seconds_ahead(moment.astimezone(clock_of(zone)))


def abbreviations_of(zone: str, years: Iterable[int]) -> dict[str, float]:
    """Return the offset of each name that a zone has for its winter and summer time in these years."""
    moments = [datetime.datetime(year, month, 15, tzinfo=clock_of(zone)) for year in years for month in (1, 7)]
    return {str(moment.tzname()): _seconds_ahead(moment) for moment in moments}


def offset_of_abbreviation(name: str, years: Iterable[int]) -> float:
    """Return the offset that a name such as PST stands for, or NaN if it is unknown or, like IST, has several."""
    for zones in (_LIKELIEST, inhabited_zones()):
        abbreviations = [abbreviations_of(zone, years) for zone in zones]
        offsets = {offsets_by_name[name] for offsets_by_name in abbreviations if name in offsets_by_name}
        if len(offsets) == 1:
            return offsets.pop()
    return np.nan


def _seconds_ahead(moment: datetime.datetime) -> float:
    return (moment.utcoffset() or datetime.timedelta()).total_seconds()
