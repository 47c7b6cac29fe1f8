"""Each row's time, from the columns that hold it: a date, a number, or parts such as a date and an hour."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tdgbench.core.dates import DAY
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import by_value, first_of, key_of, missing
from tdgbench.reading.date_columns import dates_in, fiscal_year, is_text
from tdgbench.reading.dates import MONTHS, read_clock, share_of_dates
from tdgbench.reading.numbers import not_a_number, read_numbers, readings_of
from tdgbench.reading.numeric_dates import (
    calendar_seconds,
    kind_of_weeks,
    numbers_as_dates,
    week_seconds,
    year_point_month,
)
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.zones import on_one_clock


@dataclass(frozen=True)
class _Unit:
    seconds: float
    first: int
    last: int
    names: str


_UNITS = {
    "year": _Unit(365.25 * DAY, 0, 9999, "y|yy|yyyy|yr|year|jahr|an|année|año|ano"),
    "quarter": _Unit(365.25 * DAY / 4, 1, 4, "q|qtr|quarter|quartal|trimestre"),
    "month": _Unit(365.25 * DAY / 12, 1, 12, "mo|mon|mth|mnth|month|monat|mois|mes"),
    "week": _Unit(7 * DAY, 0, 53, "wk|week|isoweek|weekofyear|kw|woche|semaine|semana"),
    "day": _Unit(DAY, 1, 366, "d|dd|dy|day|doy|dom|mday|dateofmonth|dayofmonth|dayofyear|tag|jour|día|dia"),
    "hour": _Unit(3600, 0, 24, "h|hh|hr|hour|stunde|heure|hora"),
    "minute": _Unit(60, 0, 59, "min|minute|minuto"),
    "second": _Unit(1, 0, 60, "sec|second|sekunde"),
}
_FOLLOWS = {"year": "month", "month": "day", "day": "hour", "date": "hour", "hour": "minute", "minute": "second"}
_NAMED = {"month": MONTHS, "quarter": {"q1": 1, "q2": 2, "q3": 3, "q4": 4}}
_SUGGESTS_DATES = re.compile(r"date|datum|fecha|stamp|epoch|unix|year|jahr|^(ts|dt|ds|yr)$")


@dataclass(frozen=True)
class Part:
    name: str
    role: str  # "date", "number", or a unit such as "month"
    spelling: Format = field(default_factory=Format)


@dataclass(frozen=True)
class Timeline:
    """With no parts, the order of the rows is the time."""

    parts: tuple[Part, ...]
    calendar: bool  # times are seconds since 1970, and not plain numbers

    def __post_init__(self) -> None:
        roles = {part.role for part in self.parts}
        clash = "date" in roles and roles - {"date", "hour", "minute", "second"}
        unknown = roles - {"date", "number", *_UNITS}
        if unknown or clash or len(roles) < len(self.parts) or len(roles & {"quarter", "month", "week"}) > 1:
            raise TdgError(
                f"cannot make one time of the columns {', '.join(repr(part.name) for part in self.parts)}; "
                f"give {option('time')} a date and an hour, or year, month and day in that order"
            )


@dataclass(frozen=True, eq=False)
class Times:
    timeline: Timeline
    values: np.ndarray  # NaN where missing
    meanings: dict[str, str]  # how each column was read, in words
    offsets: np.ndarray | float = 0  # from UTC: the values go back when a clock does, and these tell the true order


def infer_times(table: RawTable, names: Sequence[str], wants_calendar: bool) -> Times:
    columns = [table.column(name, is_time=True) for name in names]
    for cells in columns:
        if missing(cells.head()).all() and missing(cells).all():
            raise TdgError("; ".join([f"the time column {cells.name!r} has no values", *map(str, table.warnings)]))
    roles: list[str] = []
    for cells in columns:
        role = _role_among(cells, roles) if len(columns) > 1 else _role_alone(cells, wants_calendar)
        roles.append("date" if fiscal_year(table, cells) else role)
    calendar = "date" in roles or ("year" in roles and _spelling_of_numbers(columns[roles.index("year")]) == "years")
    timeline = Timeline(tuple(Part(str(c.name), role) for c, role in zip(columns, roles, strict=True)), calendar)
    if wants_calendar and not calendar:
        listed = ", ".join(map(repr, names))
        fault = f"the time in {listed} is a plain number" if names else f"no {option('time')} is given"
        raise TdgError(f"{option('every')} needs dates, but {fault}; give {option('domains')} instead")
    return read_times(table, timeline, fitting=True)


def read_times(table: RawTable, timeline: Timeline, *, fitting: bool = False) -> Times:
    if not timeline.parts:
        return Times(timeline, np.arange(1.0, len(table.cells) + 1), {})
    values, columns, parts, meanings = {}, {}, [], {}
    offsets: np.ndarray | float = 0
    for part in timeline.parts:
        columns[part.role] = cells = table.column(part.name, is_time=True)
        if part.role == "date":
            dates = dates_in(table, cells, part.spelling)
            if len(timeline.parts) == 1:  # beside an hour, a date's offset is ignored
                dates = on_one_clock(table, cells, dates, None if fitting else part.spelling.zone)
                offsets = dates.offsets
            values["date"], spelling, meanings[part.name] = dates.seconds, dates.spelling, dates.meaning
        elif part.role == "number":
            bare = replace(table, conventions=replace(table.conventions, na_values=()))
            if (read := read_numbers(bare, str(cells.name), readings_of(cells), part.spelling)).unread.any():
                raise not_a_number(cells, read)
            values["number"], meanings[part.name] = read.values, "a plain number"
            spelling = Format(read.mark, delimiter=table.delimiter)
        else:
            values[part.role], style = _unit_values(cells, part, timeline.calendar or part.role != _largest(timeline))
            meanings[part.name] = "the time of day" if part.role == "hour" else f"the {part.role}"
            spelling = Format(style)
        parts.append(replace(part, spelling=spelling))
    if fitting and timeline.calendar and "week" in values:
        weeks = Format(kind_of_weeks(values["year"], values["week"]))
        parts = [replace(part, spelling=weeks) if part.role == "week" else part for part in parts]
    timeline = Timeline(tuple(parts), timeline.calendar)
    return Times(timeline, _combined(timeline, values, columns), meanings, offsets)


def _spelling_of_numbers(cells: pd.Series) -> str:
    values = readings_of(cells)[0].values
    dates = numbers_as_dates(values) if np.isfinite(values).any() else None
    return dates.meaning if dates else ""


def _role_alone(cells: pd.Series, wants_calendar: bool) -> str:
    if is_text(cells):
        if share_of_dates(cells):
            return "date"
        raise TdgError(
            f"{first_of(cells, ~missing(cells))} is neither a date nor a number; "
            f"give {option('time')} a column of dates such as 2024-01-31"
        )
    spelling = _spelling_of_numbers(cells)
    suggested = wants_calendar or _SUGGESTS_DATES.search(key_of(cells.name))
    if spelling.startswith("YYYY") or (spelling and suggested):
        return "date"
    with contextlib.suppress(TdgError):  # what is doubtful as a date will do as a number
        return "date" if year_point_month(cells) else "number"
    return "number"


def _role_among(cells: pd.Series, earlier: list[str]) -> str:
    """By what the column holds, else by its name, else by the roles before it. "" if nothing tells."""
    first, spelling = cells.dropna().iloc[0], _spelling_of_numbers(cells)
    if share_of_dates(cells) > 0.5:
        return "hour" if "date" in earlier else "date"
    if not spelling and not math.isnan(read_clock(str(first))[0]):
        return "hour"
    if key_of(first) in MONTHS:
        return "month"
    if spelling not in ("", "years") and "date" not in earlier:
        return "date"
    if named := [role for role in _units_in(str(cells.name)) if role not in earlier]:
        return named[0]
    if spelling and set(earlier) <= {"day", "month"}:
        return "year"
    return _FOLLOWS.get(earlier[-1], "") if earlier else ""


def _units_in(name: str) -> list[str]:
    """DayOfMonth and date_of_month name the day, and not the month."""
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    words = re.sub(r"\b(of|in) (the )?\w+", "", re.sub(r"\bdate (of|in)\b", "day", words))
    return [role for word in words.split() for role, unit in _UNITS.items() if re.fullmatch(f"({unit.names})s?", word)]


def _unit_values(cells: pd.Series, part: Part, bounded: bool) -> tuple[np.ndarray, str]:
    """How many of its unit each cell gives, and the style of the column."""
    unit, values, style = _UNITS[part.role], readings_of(cells)[0].values, part.spelling.style
    if part.role == "hour":
        values, style = _hours(cells, style)
    elif named := _NAMED.get(part.role):
        values = np.where(np.isnan(values), by_value(cells, lambda cell: named.get(key_of(cell)), None, float), values)
    fits = (values >= unit.first) & (values < unit.last + 1) if bounded else np.isfinite(values)
    if (unread := ~fits & ~missing(cells)).any():
        raise TdgError(
            f"{first_of(cells, unread)} cannot be the {part.role}; correct it, or check the order in {option('time')}"
        )
    return values, style


def _hours(cells: pd.Series, style: str) -> tuple[np.ndarray, str]:
    numbers = readings_of(cells)[0]
    values, known = numbers.values, numbers.values[np.isfinite(numbers.values)]
    if share_of_dates(cells) > 0.5:  # spreadsheets put a day in 1899 before a clock
        cells = cells.map(lambda cell: re.split("[T ]", str(cell), maxsplit=1)[-1], na_action="ignore")
    clocks = by_value(cells, lambda cell: read_clock(cell)[0] if isinstance(cell, str) else math.nan, math.nan)
    if np.isfinite(clocks).sum() >= len(known):
        return clocks / 3600, style
    if numbers.unit == "days" or (known.max() < 1 and style != "hhmm"):  # or a spreadsheet's share of a day
        return np.round(values * DAY) / 3600, style
    if style == "hhmm" or np.median(known) >= 100:
        return np.where(values % 100 < 60, values // 100 + values % 100 / 60, np.nan), "hhmm"
    return values, style


def _largest(timeline: Timeline) -> str:
    return next(role for role in _UNITS if any(part.role == role for part in timeline.parts))


def _combined(timeline: Timeline, values: dict[str, np.ndarray], columns: dict[str, pd.Series]) -> np.ndarray:
    def offset(parts: dict[str, np.ndarray]) -> np.ndarray | int:
        return sum((part - _UNITS[role].first) * _UNITS[role].seconds for role, part in parts.items())

    if "number" in values:
        return values["number"]
    if not timeline.calendar:  # counted in the largest unit
        largest = _largest(timeline)
        return values.pop(largest) + offset(values) / _UNITS[largest].seconds
    if "date" in values:
        start = values.pop("date")
        return (start // DAY * DAY if "hour" in values else start) + offset(values)
    known = np.isfinite(list(values.values())).all(axis=0)
    month = 3 * values.pop("quarter") - 2 if "quarter" in values else values.pop("month", 1)
    day = values.pop("day", 1) if "month" in columns else 1
    start = calendar_seconds(year := values.pop("year"), month, day)
    if "week" in values:
        kind = next(part.spelling.style for part in timeline.parts if part.role == "week")
        start = week_seconds(year, values.pop("week"), kind)
    if (impossible := known & np.isnan(start)).any():
        culprit = next(columns[role] for role in ("week", "day", "year") if role in columns)
        fault = f"is no {'US' if kind == 'us' else 'ISO'} week of its year" if "week" in columns else "makes no date"
        raise TdgError(f"{first_of(culprit, impossible)} {fault}; correct it, or give {option('time')} whole dates")
    return start + offset(values)
