"""Putting times with offsets from UTC, or with names such as CET, on one clock.

The clock is that of the table that a model was fitted on, since days, months and the hour of day are local. A table
that covers one season cannot show whether its clock changes, so its zone lists each clock that fits, as in
"UTC+02:00 or Europe/Berlin". A later time that is written on any of those clocks keeps its hour.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY, YEAR
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import first_of
from tdgbench.reading.dates import Dates
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.zone_database import (
    abbreviations_of,
    clock_of,
    every_zone,
    fixed_zone,
    inhabited_zones,
    offset_at,
    offset_of_abbreviation,
    offsets_at,
)

_OR = " or "
_SAMPLED_ROWS = 100


def clocks_in(zone: str) -> list[str]:
    """Return the clocks that a zone lists, and raise `KeyError` or `ValueError` if one does not exist."""
    clocks = zone.split(_OR)
    for clock in clocks:
        clock_of(clock)
    return clocks


def guess_zone(table: RawTable, cells: pd.Series, dates: Dates) -> str:
    """Return the zone that the user named, that a frame declares, or that fits the column's offsets and names.

    It is "" for times that name no clock, and UTC for times from several places.
    """
    zone = table.spec.timezone or _declared_zone(table.dtypes.get(str(cells.name)))
    if zone:
        return zone
    names = _names_in(dates)
    offsets = np.broadcast_to(dates.offsets, len(cells))
    has_offset = np.isfinite(dates.seconds - offsets)
    if not names and not has_offset.any():
        return ""
    if np.ndim(dates.offsets) == 0 and not names:  # Unix time
        return "UTC"

    clocks = _clocks_that_fit(dates.seconds[has_offset], offsets[has_offset], names, _years_of(dates))
    if clocks:
        return _OR.join(_with_different_futures(clocks, np.nanmax(dates.seconds)))
    is_one_unknown_name = len(names) == 1 and not has_offset.any()
    return "" if is_one_unknown_name else "UTC"


def _declared_zone(dtype: object) -> str:
    """Return the zone of a frame's column. zoneinfo, pytz and Arrow print its name, and dateutil its file's path."""
    printed = str(getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", ""))
    name = re.sub(r"^tzfile\('(?:.*zoneinfo/)?(.*)'\)$", r"\1", printed)
    return name if name and name in every_zone() else ""


def _clocks_that_fit(seconds: np.ndarray, offsets: np.ndarray, names: list[str], years: range) -> list[str]:
    """Return the clocks that have these offsets at these times, and use all these names, the likeliest first."""
    sample = _sample_of_offsets(seconds - offsets, offsets)
    clocks = []
    for zone in inhabited_zones():
        uses_the_names = not names or abbreviations_of(zone, years).keys() >= set(names)
        if uses_the_names and all(offset_at(zone, instant) == offset for instant, offset in sample):
            clocks.append(zone)
    if names:
        return clocks
    if (offsets == offsets[0]).all():
        return [fixed_zone(float(offsets[0])), *clocks]
    return clocks[:1]  # the days on which the clock changed have shown its rules


def _sample_of_offsets(instants: np.ndarray, offsets: np.ndarray) -> list[tuple[float, float]]:
    """Return the instants and offsets of rows from the whole span, and of those on both sides of each change."""
    if len(instants) == 0:
        return []
    order = np.argsort(instants)
    changes = np.flatnonzero(np.diff(offsets[order]))[:_SAMPLED_ROWS]
    spread = np.linspace(0, len(order) - 1, _SAMPLED_ROWS).astype(int)
    rows = order[np.unique([*spread, *changes, *(changes + 1)])]
    return list(zip(instants[rows].tolist(), offsets[rows].tolist(), strict=True))


def _with_different_futures(clocks: list[str], end: float) -> list[str]:
    """Return the first of each group of clocks that agree in every week of the year after `end`."""
    weeks = np.arange(end, end + YEAR, 7 * DAY).tolist()
    first_with_offsets: dict[tuple[float, ...], str] = {}
    for clock in clocks:
        first_with_offsets.setdefault(tuple(offset_at(clock, week) for week in weeks), clock)
    return list(first_with_offsets.values())


def on_one_clock(table: RawTable, cells: pd.Series, dates: Dates, zone: str | None) -> Dates:
    """Return the dates on a zone's clock, with that clock's offsets. A cell that names no clock is on it already.

    With `zone` None, it is guessed. With "", every cell is read as written. The user's `timezone` overrides both.
    """
    if zone is None:
        zone = guess_zone(table, cells, dates)
    elif not zone and not table.spec.timezone:
        _warn_of_ignored_clocks(table, cells, dates)
    zone = table.spec.timezone or zone
    as_written = Dates(dates.seconds, 0, replace(dates.spelling, zone=zone), dates.meaning)
    if not zone:
        return as_written
    clocks = clocks_in(zone)
    offsets, has_local_name = _offsets_of_cells(dates, clocks)
    is_known = np.isfinite(dates.seconds - offsets)
    if not is_known.any():
        return as_written

    clock_offsets = _offsets_of_clocks(clocks, dates.seconds - offsets)
    is_local = has_local_name | (clock_offsets == offsets).any(axis=0)
    new_offsets = np.where(is_local, offsets, clock_offsets[0])
    shifts = np.where(is_known, new_offsets - offsets, 0)
    return Dates(dates.seconds + shifts, new_offsets if is_known.all() else 0, as_written.spelling, dates.meaning)


def _warn_of_ignored_clocks(table: RawTable, cells: pd.Series, dates: Dates) -> None:
    if np.nan_to_num(dates.offsets).any() or len(_names_in(dates)) > 1:
        table.warn(
            "offsets-ignored",
            f"the model knows no time zone, so the offsets in column {cells.name!r} were ignored; "
            f"{option('timezone')} names the clock that the model was fitted on",
        )


def require_one_place(table: RawTable, cells: pd.Series, dates: Dates, zone: str) -> None:
    """Ask the user for the clock if times from several places fell back on UTC."""
    if zone != "UTC" or table.spec.timezone:
        return
    offsets, _ = _offsets_of_cells(dates, [zone])
    is_elsewhere = _has_name(dates) | (np.nan_to_num(offsets) != 0)
    if is_elsewhere.any():
        raise TdgError(
            f"{first_of(cells, is_elsewhere)} is among times from several time zones; "
            f"give {option('timezone')} the clock to put them all on, such as UTC or Europe/Berlin"
        )


def require_clear_hours(table: RawTable, cells: pd.Series, dates: Dates, zone: str) -> None:
    """Refuse a time whose hour on the zone's clock cannot be known."""
    zone = table.spec.timezone or zone
    if not zone:
        return
    clocks = clocks_in(zone)
    offsets, has_local_name = _offsets_of_cells(dates, clocks)
    has_unclear_name = _has_name(dates) & np.isnan(offsets)
    if has_unclear_name.any():
        raise TdgError(
            f"{first_of(cells, has_unclear_name)} names a time zone that is unknown or has several meanings; "
            "write its offset from UTC, such as +05:30, in place of the name"
        )
    if len(clocks) == 1:
        return

    clock_offsets = _offsets_of_clocks(clocks, dates.seconds - offsets)
    is_on_a_clock = (clock_offsets == offsets).any(axis=0)
    if clocks[0] == "UTC":  # a table in UTC is in doubt only where it may have been London's winter time
        is_doubtful = is_on_a_clock & (offsets != 0)
    else:  # a time in UTC may come from anywhere, so it shows nothing about the clock
        clocks_differ = np.ptp(clock_offsets, axis=0) > 0
        is_doubtful = clocks_differ & (~is_on_a_clock | (offsets == 0))
    is_doubtful &= ~has_local_name
    if is_doubtful.any():
        raise TdgError(
            f"{first_of(cells, is_doubtful)} has no certain hour, since the model's table did not show whether its "
            f"clock is {zone}; give {option('timezone')} the right one"
        )


def _offsets_of_cells(dates: Dates, clocks: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's offset, or NaN, and whether it came from a name that one of the clocks has for itself."""
    offsets = np.full(len(dates.seconds), dates.offsets, float)
    has_local_name = np.zeros(len(offsets), bool)
    names = _names_in(dates)
    if not names:
        return offsets, has_local_name
    years = _years_of(dates)
    local_names: dict[str, float] = {}
    for clock in clocks:
        local_names = abbreviations_of(clock, years) | local_names
    for name in names:
        has_name = dates.zone_names == name
        if name in local_names:
            offsets[has_name] = local_names[name]
            has_local_name |= has_name
        else:
            offsets[has_name] = offset_of_abbreviation(name, years)
    return offsets, has_local_name


def _offsets_of_clocks(clocks: list[str], instants: np.ndarray) -> np.ndarray:
    """Return each clock's offset at each instant, or NaN where there is no instant."""
    is_known = np.isfinite(instants)
    offsets = np.full((len(clocks), len(instants)), np.nan)  # (clocks, rows)
    for place, clock in enumerate(clocks):
        offsets[place, is_known] = offsets_at(clock, instants[is_known])
    return offsets


def _has_name(dates: Dates) -> np.ndarray:
    """Return which cells are times with a name such as CET."""
    if dates.zone_names is None:
        return np.zeros(len(dates.seconds), bool)
    return (dates.zone_names != "") & np.isfinite(dates.seconds)


def _names_in(dates: Dates) -> list[str]:
    return [] if dates.zone_names is None else sorted(set(dates.zone_names[_has_name(dates)]))


def _years_of(dates: Dates) -> range:
    """Return the years that the dates cover, or the last 50 of them."""
    first = 1970 + int(np.nanmin(dates.seconds) // YEAR)
    last = 1970 + int(np.nanmax(dates.seconds) // YEAR)
    return range(max(first, last - 50, 1), min(last + 1, 9999))
