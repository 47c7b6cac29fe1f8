"""Reading each row's time from the columns that hold it: a date, a number, or parts such as a date and an hour."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.calendars import calendar_seconds, guess_kind_of_weeks, week_seconds
from tdgbench.reading.cells import first_of, missing
from tdgbench.reading.date_columns import dates_in
from tdgbench.reading.dates import Dates
from tdgbench.reading.numbers import choose_reading, not_a_number, readings_of
from tdgbench.reading.numeric_dates import YEARS
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.time_kinds import guess_kinds, numeric_style_of
from tdgbench.reading.time_parts import (
    CLOCK,
    PART_SECONDS,
    guess_hour_style,
    read_clocks,
    read_part,
    require_possible,
    seconds_in,
)
from tdgbench.reading.zones import guess_zone, on_one_clock, require_clear_hours, require_one_place

_WITHIN_A_DAY = ("hour", "minute", "second")


@dataclass(frozen=True)
class Part:
    """One of the time's columns."""

    name: str
    role: str  # "date", "number", or a part such as "month"
    spelling: Format = field(default_factory=Format)


@dataclass(frozen=True)
class Timeline:
    """The columns that hold the time. With none, the order of the rows is the time."""

    parts: tuple[Part, ...]
    calendar: bool  # whether times are seconds since 1970, and not plain numbers

    def __post_init__(self) -> None:
        kinds = {part.role for part in self.parts}
        allowed = {"date", *_WITHIN_A_DAY} if "date" in kinds else {"number", *PART_SECONDS}
        has_repeats = len(kinds) < len(self.parts)
        divides_year_twice = len(kinds & {"quarter", "month", "week"}) > 1
        if not kinds <= allowed or has_repeats or divides_year_twice:
            raise TdgError(
                f"cannot make one time of the columns {', '.join(repr(part.name) for part in self.parts)}; "
                f"give {option('time')} a date and an hour, or year, month and day in that order"
            )


@dataclass(frozen=True, eq=False)
class Times:
    """Each row's time, and how it was read."""

    timeline: Timeline
    values: np.ndarray  # NaN where missing
    meanings: dict[str, str]  # how each column was read, in words
    offsets: np.ndarray | float = 0  # from UTC: the values go back when a clock does, and these tell the true order


def infer_times(table: RawTable, names: Sequence[str], wants_calendar: bool) -> Times:
    """Return the times in the named columns of a table to learn from, guessing how they are written."""
    return read_times(table, guess_timeline(table, names, wants_calendar), fitting=True)


def read_times(table: RawTable, timeline: Timeline, *, fitting: bool = False) -> Times:
    """Return the times in the timeline's columns. When `fitting`, their zone and their kind of weeks are guessed."""
    if fitting:
        timeline = _with_kind_of_weeks(table, timeline)
    times, cells, dates = _read_as_written(table, timeline)
    if dates is None:
        return times
    if fitting:
        zone = guess_zone(table, cells, dates)
        if dates.zone_names is not None or len(timeline.parts) > 1:  # a lone column's offsets may fall back on UTC
            require_one_place(table, cells, dates, zone)
    else:
        zone = max(part.spelling.zone for part in timeline.parts)  # only one column has it
    return _on_the_clock(table, times, cells, dates, zone)


def _with_kind_of_weeks(table: RawTable, timeline: Timeline) -> Timeline:
    columns = {part.role: table.column(part.name, is_time=True) for part in timeline.parts}
    if not timeline.calendar or "week" not in columns:
        return timeline
    kind = guess_kind_of_weeks(read_part(columns["year"], "year", ""), read_part(columns["week"], "week", ""))
    parts = [replace(part, spelling=Format(kind)) if part.role == "week" else part for part in timeline.parts]
    return replace(timeline, parts=tuple(parts))


def guess_timeline(table: RawTable, names: Sequence[str], wants_calendar: bool) -> Timeline:
    """Return what each of the time's columns holds, and how its years and weeks are counted."""
    columns = [table.column(name, is_time=True) for name in names]
    for cells in columns:
        if missing(cells.head()).all() and missing(cells).all():
            raise TdgError("; ".join([f"the time column {cells.name!r} has no values", *map(str, table.warnings)]))
    kinds = guess_kinds(table, columns, wants_calendar)
    by_kind = dict(zip(kinds, columns, strict=True))
    styles = {}
    if "year" in by_kind and numeric_style_of(by_kind["year"]) == YEARS:
        styles["year"] = YEARS

    parts = [
        Part(str(cells.name), kind, Format(styles.get(kind, ""))) for cells, kind in zip(columns, kinds, strict=True)
    ]
    timeline = Timeline(tuple(parts), calendar="date" in kinds or "year" in styles)
    if wants_calendar and not timeline.calendar:
        listed = ", ".join(map(repr, names))
        fault = f"the time in {listed} is a plain number" if names else f"no {option('time')} is given"
        raise TdgError(f"{option('every')} needs dates, but {fault}; give {option('domains')} instead")
    return timeline


def _read_as_written(table: RawTable, timeline: Timeline) -> tuple[Times, pd.Series, Dates | None]:
    """Return the times with no regard to zones, and the cells and dates of the column that may name their clock."""
    if not timeline.parts:
        return Times(timeline, np.arange(1.0, len(table.cells) + 1), {}), pd.Series(), None
    columns = {part.role: table.column(part.name, is_time=True) for part in timeline.parts}
    values = {}
    formats = {}
    meanings = {}
    dates = None
    for part in timeline.parts:
        kind = part.role
        cells = columns[kind]
        if kind == "date":
            dates = dates_in(table, cells, part.spelling)
            values[kind] = dates.seconds
            formats[kind] = dates.spelling
            meanings[part.name] = dates.meaning
        elif kind == "number":
            reading = choose_reading(table, str(cells.name), readings_of(cells), part.spelling)
            if reading.unread.any():
                raise not_a_number(cells, reading)
            values[kind] = reading.values
            formats[kind] = Format(reading.mark, delimiter=table.delimiter)
            meanings[part.name] = "a plain number"
        else:
            style = guess_hour_style(cells, part.spelling.style) if kind == "hour" else part.spelling.style
            values[kind] = read_part(cells, kind, style)
            require_possible(cells, kind, values[kind], has_bounds=timeline.calendar or kind != _largest(columns))
            formats[kind] = Format(style)
            meanings[part.name] = "the time of day" if kind == "hour" else f"the {kind}"

    parts = [replace(part, spelling=formats[part.role]) for part in timeline.parts]
    times = Times(replace(timeline, parts=tuple(parts)), _combined(timeline, values, columns), meanings)
    if timeline.calendar and "hour" in columns and formats["hour"].style == CLOCK:
        clocks = read_clocks(columns["hour"])
        if dates is None or clocks.zone_names is not None or np.isfinite(clocks.offsets).any():
            return times, columns["hour"], replace(clocks, seconds=times.values)
    return times, columns.get("date", pd.Series()), dates


def _on_the_clock(table: RawTable, times: Times, cells: pd.Series, dates: Dates, zone: str) -> Times:
    """Return the times moved as far as `dates` must be moved to stand on the zone's clock."""
    require_clear_hours(table, cells, dates, zone)
    local = on_one_clock(table, cells, dates, zone)
    values = times.values + (local.seconds - dates.seconds)
    offsets = local.offsets
    if not np.array_equal(dates.seconds, times.values, equal_nan=True):
        offsets = 0  # those of a date beside an hour were the day's, and the clock may change within it

    kinds = [part.role for part in times.timeline.parts]
    holder = times.timeline.parts[kinds.index("date" if "date" in kinds else "hour")]
    with_zone = replace(holder, spelling=replace(holder.spelling, zone=local.spelling.zone))
    parts = [with_zone if part is holder else part for part in times.timeline.parts]
    meanings = dict(times.meanings)
    meanings[holder.name] += local.meaning.removeprefix(dates.meaning)
    return Times(replace(times.timeline, parts=tuple(parts)), values, meanings, offsets)


def _largest(columns: dict[str, pd.Series]) -> str:
    """Return the largest part among the columns' kinds."""
    return next(part for part in PART_SECONDS if part in columns)


def _combined(timeline: Timeline, values: dict[str, np.ndarray], columns: dict[str, pd.Series]) -> np.ndarray:
    """Return one time for each row from the values of the time's columns, which are given by their kinds."""
    if "number" in values:
        return values["number"]
    if not timeline.calendar:  # the time is counted in the largest part
        largest = _largest(columns)
        smaller = {part: counts for part, counts in values.items() if part != largest}
        return values[largest] + seconds_in(smaller) / PART_SECONDS[largest]

    within_day = seconds_in({part: counts for part, counts in values.items() if part in _WITHIN_A_DAY})
    if "date" not in values:
        return _start_of_day(timeline, values, columns) + within_day
    if "hour" in values:  # the hour replaces any time of day that the date has
        return values["date"] // DAY * DAY + within_day
    return values["date"] + within_day


def _start_of_day(timeline: Timeline, values: dict[str, np.ndarray], columns: dict[str, pd.Series]) -> np.ndarray:
    """Return the day that a year and its parts give, and refuse one that does not exist."""
    year = values["year"]
    fault = "makes no date"
    if "week" in values:
        kind = next(part.spelling.style for part in timeline.parts if part.role == "week")
        start = week_seconds(year, values["week"], kind)
        fault = f"is no {'US' if kind == 'us' else 'ISO'} week of its year"
    elif "month" in values:
        start = calendar_seconds(year, values["month"], values.get("day", 1))
    elif "quarter" in values:
        start = calendar_seconds(year, 3 * values["quarter"] - 2)
    else:
        start = calendar_seconds(year)

    is_impossible = np.isnan(start) & np.isfinite(list(values.values())).all(axis=0)
    if is_impossible.any():
        culprit = next(columns[part] for part in ("week", "day", "year") if part in columns)
        raise TdgError(f"{first_of(culprit, is_impossible)} {fault}; correct it, or give {option('time')} whole dates")
    if "day" in values and "month" not in values:  # a day of the week, the quarter or the year
        return start + seconds_in({"day": values["day"]})
    return start
