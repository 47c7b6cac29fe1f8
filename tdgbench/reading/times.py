"""Reading each row's time from the columns that hold it: a date, a number, or parts such as a date and an hour.

A time is a number of seconds since 1970 if it has a date or a year of the calendar, and otherwise a plain number.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY
from tdgbench.core.table_spec import ColumnSpec, Format, TableSpec
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.calendars import calendar_seconds, guess_kind_of_weeks, week_seconds
from tdgbench.reading.cells import first_of
from tdgbench.reading.date_columns import dates_in
from tdgbench.reading.dates import Dates
from tdgbench.reading.numbers import choose_reading, not_a_number, readings_of
from tdgbench.reading.numeric_dates import YEARS
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.time_kinds import guess_kinds, numeric_style_of
from tdgbench.reading.time_parts import (
    CLOCK,
    PART_SECONDS,
    WITHIN_A_DAY,
    guess_hour_style,
    read_clocks,
    read_part,
    require_possible,
    seconds_in,
)
from tdgbench.reading.zones import guess_zone, on_one_clock, require_clear_hours, require_one_place


@dataclass(frozen=True, eq=False)
class Times:
    """Each row's time, and how it was read."""

    columns: tuple[ColumnSpec, ...]  # each with the kind and the format that it was read in
    values: np.ndarray  # NaN where missing
    offsets: np.ndarray | float = 0  # from UTC: the values go back when a clock does, and these tell the true order


def infer_times(table: RawTable, columns: Sequence[ColumnSpec], wants_calendar: bool) -> Times:
    """Return the times of a table to learn from, guessing the kinds, formats and zone that `columns` leave open."""
    kinds = guess_kinds(table, columns, wants_calendar)
    columns = [replace(column, kind=kind) for column, kind in zip(columns, kinds, strict=True)]
    require_one_time(columns)
    columns = _with_calendar(table, columns)
    if wants_calendar and not _is_dated(columns):
        names = ", ".join(repr(column.name) for column in columns)
        fault = f"the time in {names} is a plain number" if columns else f"no {option('time')} is given"
        raise TdgError(f"{option('every')} needs dates, but {fault}; give {option('domains')} instead")

    times, dates = _read_as_written(table, columns)
    clock_column = _column_with_clock(table, times, dates)
    if clock_column is None:
        return times
    cells, dates = clock_column
    zone = _zone_of(columns)
    if not zone:
        zone = guess_zone(table, cells, dates)
        if dates.zone_names is not None or len(columns) > 1:  # only a lone column's offsets may fall back on UTC
            require_one_place(table, cells, dates, zone)
    return _on_the_clock(table, times, cells, dates, zone)


def read_times(table: RawTable, columns: Sequence[ColumnSpec]) -> Times:
    """Return the times of further rows, in the columns that `infer_times` gave."""
    times, dates = _read_as_written(table, columns)
    clock_column = _column_with_clock(table, times, dates)
    if clock_column is None:
        return times
    cells, dates = clock_column
    return _on_the_clock(table, times, cells, dates, _zone_of(columns))


def require_one_time(columns: Sequence[ColumnSpec]) -> None:
    """Refuse columns whose kinds make no time together, such as two dates, or a month and a week."""
    kinds = {column.kind for column in columns}
    if "date" in kinds:
        allowed = {"date", *WITHIN_A_DAY}
    elif len(columns) == 1:
        allowed = {"number", *PART_SECONDS}
    else:
        allowed = set(PART_SECONDS)
    has_repeats = len(kinds) < len(columns)
    divides_year_twice = len(kinds & {"quarter", "month", "week"}) > 1
    if not kinds <= allowed or has_repeats or divides_year_twice:
        raise TdgError(
            f"cannot make one time of the columns {', '.join(repr(column.name) for column in columns)}; "
            f"give {option('time')} a date and an hour, or year, month and day in that order"
        )


def _with_calendar(table: RawTable, columns: Sequence[ColumnSpec]) -> list[ColumnSpec]:
    """Return the columns with a style for years if they are the calendar's, and then with one for their weeks."""
    cells = _cells_by_kind(table, columns)
    styles = {}
    if "year" in cells and numeric_style_of(cells["year"]) == YEARS:
        styles["year"] = YEARS
        if "week" in cells:
            years = read_part(cells["year"], "year", "")
            weeks = read_part(cells["week"], "week", "")
            styles["week"] = guess_kind_of_weeks(years, weeks)
    styled = []
    for column in columns:
        style = column.format.style or styles.get(column.kind, "")
        styled.append(replace(column, format=replace(column.format, style=style)))
    return styled


def _is_dated(columns: Sequence[ColumnSpec]) -> bool:
    return TableSpec(columns=tuple(columns)).is_dated


def _zone_of(columns: Sequence[ColumnSpec]) -> str:
    return next((column.format.zone for column in columns if column.format.zone), "")


def _cells_by_kind(table: RawTable, columns: Sequence[ColumnSpec]) -> dict[str, pd.Series]:
    return {column.kind: table.column(column.name, is_time=True) for column in columns}


def _read_as_written(table: RawTable, columns: Sequence[ColumnSpec]) -> tuple[Times, Dates | None]:
    """Return the times with no regard to zones, and the column of dates if there is one.

    With no columns, a row's place is its time. A column's format yields to what its cells plainly show.
    """
    if not columns:
        return Times((), np.arange(1.0, len(table.cells) + 1)), None
    is_dated = _is_dated(columns)
    cells_by_kind = _cells_by_kind(table, columns)
    values = {}
    columns_as_read = []
    dates = None
    for column in columns:
        kind = column.kind
        cells = cells_by_kind[kind]
        if kind == "date":
            dates = dates_in(table, cells, column.format)
            values[kind] = dates.seconds
            written = replace(dates.spelling, style=dates.spelling.style or column.format.style)
            meaning = dates.meaning
        elif kind == "number":
            reading = choose_reading(table, str(cells.name), readings_of(cells), column.format)
            if reading.unread.any():
                raise not_a_number(cells, reading)
            values[kind] = reading.values
            written = Format(reading.mark or column.format.style, delimiter=table.delimiter)
            meaning = "a plain number"
        else:
            style = guess_hour_style(cells, column.format.style) if kind == "hour" else column.format.style
            values[kind] = read_part(cells, kind, style)
            require_possible(cells, kind, values[kind], has_bounds=is_dated or kind != _largest_part(cells_by_kind))
            written = Format(style)
            meaning = "the time of day" if kind == "hour" else f"the {kind}"
        columns_as_read.append(replace(column, format=written, reason=meaning))

    combined = _seconds_from(columns, values, cells_by_kind) if is_dated else _number_from(values)
    return Times(tuple(columns_as_read), combined), dates


def _column_with_clock(table: RawTable, times: Times, dates: Dates | None) -> tuple[pd.Series, Dates] | None:
    """Return the cells that may have offsets or zones' names, and the dates that those apply to.

    They are those of the time of day if it has any, or else those of the date.
    """
    cells = _cells_by_kind(table, times.columns)
    has_clocks = any(column.format.style == CLOCK for column in times.columns)
    if has_clocks and _is_dated(times.columns):
        clocks = read_clocks(cells["hour"])
        if dates is None or clocks.zone_names is not None or np.isfinite(clocks.offsets).any():
            return cells["hour"], replace(clocks, seconds=times.values)
    return None if dates is None else (cells["date"], dates)


def _on_the_clock(table: RawTable, times: Times, cells: pd.Series, dates: Dates, zone: str) -> Times:
    """Return the times moved as far as `dates` must move to stand on the zone's clock. One column keeps the zone."""
    require_clear_hours(table, cells, dates, zone)
    local = on_one_clock(table, cells, dates, zone)
    zone = local.spelling.zone
    if not zone:
        return times
    values = times.values + (local.seconds - dates.seconds)
    offsets = local.offsets
    if not np.array_equal(dates.seconds, times.values, equal_nan=True):
        offsets = 0  # those of a date beside an hour were the day's, and the clock may change within it

    columns = {column.kind: column for column in times.columns}
    keeper = columns.get("date") or columns["hour"]
    columns[keeper.kind] = replace(
        keeper, format=replace(keeper.format, zone=zone), reason=f"{keeper.reason}, on the clock of {zone}"
    )
    return Times(tuple(columns.values()), values, offsets)


def _largest_part(kinds: Collection[str]) -> str:
    return next(part for part in PART_SECONDS if part in kinds)


def _number_from(values: dict[str, np.ndarray]) -> np.ndarray:
    """Return a time that is not a date, from its columns' values by kind. Parts are counted in the largest of them."""
    if "number" in values:
        return values["number"]
    largest = _largest_part(values)
    smaller = {part: counts for part, counts in values.items() if part != largest}
    return values[largest] + seconds_in(smaller) / PART_SECONDS[largest]


def _seconds_from(
    columns: Sequence[ColumnSpec], values: dict[str, np.ndarray], cells: dict[str, pd.Series]
) -> np.ndarray:
    """Return the seconds since 1970 from the columns' values. The values and the cells are given by kind."""
    within_day = seconds_in({part: counts for part, counts in values.items() if part in WITHIN_A_DAY})
    if "date" not in values:
        return _start_of_day(columns, values, cells) + within_day
    if "hour" in values:  # the hour replaces any time of day that the date has
        return values["date"] // DAY * DAY + within_day
    return values["date"] + within_day


def _start_of_day(
    columns: Sequence[ColumnSpec], values: dict[str, np.ndarray], cells: dict[str, pd.Series]
) -> np.ndarray:
    """Return the day that a year and its parts give, and refuse one that does not exist."""
    year = values["year"]
    fault = "makes no date"
    if "week" in values:
        kind = next(column.format.style for column in columns if column.kind == "week")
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
        culprit = next(cells[part] for part in ("week", "day", "year") if part in cells)
        raise TdgError(f"{first_of(culprit, is_impossible)} {fault}; correct it, or give {option('time')} whole dates")
    if "day" in values and "month" not in values:  # a day of the week, the quarter or the year
        return start + seconds_in({"day": values["day"]})
    return start
