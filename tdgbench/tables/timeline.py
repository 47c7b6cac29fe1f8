"""Each row's time, from the columns named by --time: a date, a number, or parts such as a date and an hour."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.tables.cells import FISCAL, RawTable, by_value, first_of, key_of, missing
from tdgbench.tables.dates import DAY, MONTHS, Dates, clock_seconds, read_dates, share_of_dates
from tdgbench.tables.day_numbers import calendar_seconds, numbers_as_dates, week_seconds
from tdgbench.tables.numerals import NumberReader, readings_of
from tdgbench.tables.zones import on_one_clock


@dataclass(frozen=True)
class _Unit:
    seconds: float
    first: int
    last: int
    names: str
    then: str = ""  # the part that usually follows


_UNITS = {
    "year": _Unit(365.25 * DAY, 0, 9999, "y|yy|yyyy|yr|year|jahr|an|année|año|ano", "month"),
    "quarter": _Unit(365.25 * DAY / 4, 1, 4, "q|qtr|quarter|quartal|trimestre"),
    "month": _Unit(365.25 * DAY / 12, 1, 12, "mo|mon|mth|mnth|month|monat|mois|mes", "day"),
    "week": _Unit(7 * DAY, 0, 53, "wk|week|isoweek|weekofyear|kw|woche|semaine|semana"),
    "day": _Unit(DAY, 1, 366, "d|dd|dy|day|doy|dom|mday|dateofmonth|dayofmonth|dayofyear|tag|jour|día|dia", "hour"),
    "hour": _Unit(3600, 0, 24, "h|hh|hr|hour|stunde|heure|hora", "minute"),
    "minute": _Unit(60, 0, 59, "min|minute|minuto", "second"),
    "second": _Unit(1, 0, 60, "sec|second|sekunde"),
}
ROLES = {"date", "number", *_UNITS}
_SUGGESTS_DATES = re.compile(r"date|datum|fecha|stamp|epoch|unix|year|jahr|^(ts|dt|ds|yr)$")


@dataclass(frozen=True)
class Part:
    name: str
    role: str  # "date", "number", or a unit such as "month"
    spelling: str = ""  # of a date its order, such as "dmy"; of a number its decimal mark; "hhmm"; "iso"
    fiscal: str = ""  # of periods: a frequency such as Q-MAR, which their text does not show
    zone: str = ""  # of a date: the clock that times with an offset are put on


@dataclass(frozen=True)
class Timeline:
    """With no parts, the order of the rows is the time."""

    parts: tuple[Part, ...]
    calendar: bool  # times are seconds since 1970, and not plain numbers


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
            raise TdgError("; ".join([f"the time column {cells.name!r} has no values", *table.warnings]))
    parts: list[Part] = []
    for cells in columns:
        role = _role_among(cells, parts) if len(columns) > 1 else _role_alone(cells, wants_calendar)
        fiscal = FISCAL.fullmatch(str(table.dtypes.get(str(cells.name))))
        parts.append(Part(str(cells.name), "date" if fiscal else role, fiscal=fiscal[1] if fiscal else ""))
    roles = {part.role: cells for part, cells in zip(parts, columns, strict=True)}
    _require_one_time(names, [part.role for part in parts])
    calendar = "date" in roles or ("year" in roles and _spelling_of_numbers(roles["year"]) == "years")
    if wants_calendar and not calendar:
        holder = f"the time in {', '.join(map(repr, names))} is a plain number" if names else "no --time is given"
        raise TdgError(f"--every needs dates, but {holder}; give --domains N instead")
    return read_times(table, Timeline(tuple(parts), calendar), fitting=True)


def read_times(table: RawTable, timeline: Timeline, usual_delimiter: str = "", *, fitting: bool = False) -> Times:
    if not timeline.parts:
        return Times(timeline, np.arange(1.0, len(table.cells) + 1), {})
    values, columns, parts, meanings = {}, {}, [], {}
    offsets: np.ndarray | float = 0
    for part in timeline.parts:
        columns[part.role] = cells = table.column(part.name, is_time=True)
        if part.role == "date":
            dates = dates_in(table, _fiscal_starts(cells, part.fiscal) if part.fiscal else cells, part.spelling)
            if len(timeline.parts) == 1:
                dates = on_one_clock(table, cells, dates, None if fitting else part.zone)
            part, offsets = replace(part, zone=dates.zone), dates.offsets
            values["date"], spelling, meanings[part.name] = dates.seconds, dates.order, dates.spelling
        elif part.role == "number":
            values["number"], spelling = _plain_numbers(table, cells, part.spelling, usual_delimiter)
            meanings[part.name] = "a plain number"
        else:
            bounded = timeline.calendar or part.role != _largest(timeline)
            values[part.role], spelling = _unit_values(cells, part, bounded)
            meanings[part.name] = "the time of day" if part.role == "hour" else f"the {part.role}"
            if part.role == "week" and fitting and timeline.calendar:
                spelling = _kind_of_weeks(table, cells, values["week"], timeline)
        parts.append(replace(part, spelling=spelling))
    timeline = Timeline(tuple(parts), timeline.calendar)
    return Times(timeline, _combined(timeline, values, columns), meanings, offsets)


def dates_in(table: RawTable, cells: pd.Series, usual_order: str = "") -> Dates:
    """Dates as text or as numbers, since a spreadsheet turns the one into the other."""
    if _is_text(cells):
        return read_dates(table, cells, usual_order)
    numbers = readings_of(cells)[0]
    dates = numbers_as_dates(numbers.values) or Dates(np.full(len(cells), np.nan))
    if (unread := numbers.unread | (np.isnan(dates.seconds) & np.isfinite(numbers.values))).any():
        raise TdgError(f"{first_of(cells, unread)} is not a date; correct it, or leave the cell empty")
    return dates


def _fiscal_starts(cells: pd.Series, frequency: str) -> pd.Series:
    """2024Q1 of a year that ends in March starts in April 2023. Other dates stay as they are."""

    def start(cell: Any) -> Any:
        is_period = re.fullmatch(r"(19|2[01])\d\d(q[1-4])?", key_of(cell))
        return pd.Period(key_of(cell), frequency).start_time.isoformat() if is_period else cell

    return cells if cells.dtype.kind == "M" else cells.astype(object).map(start, na_action="ignore").astype(object)


def _is_text(cells: pd.Series) -> bool:
    """Dates come first, since 01.2024 is a number too."""
    if share_of_dates(cells) == 1:
        return True
    numbers = readings_of(cells)[0]
    return bool(np.isfinite(numbers.values).sum() <= numbers.unread.sum())


def _spelling_of_numbers(cells: pd.Series) -> str:
    values = readings_of(cells)[0].values
    dates = numbers_as_dates(values) if np.isfinite(values).any() else None
    return dates.spelling if dates else ""


def _role_alone(cells: pd.Series, wants_calendar: bool) -> str:
    if _is_text(cells):
        if not share_of_dates(cells):
            where = first_of(cells, ~missing(cells))
            raise TdgError(f"{where} is neither a date nor a number; give --time a column of dates such as 2024-01-31")
        return "date"
    spelling = _spelling_of_numbers(cells)
    suggested = wants_calendar or _SUGGESTS_DATES.search(key_of(cells.name))
    return "date" if spelling.startswith("YYYY") or (spelling and suggested) else "number"


def _role_among(cells: pd.Series, earlier: Sequence[Part]) -> str:
    """By what the column holds, else by its name, else by its place: year, month, day, hour, minute, second."""
    has_date = any(part.role == "date" for part in earlier)
    if share_of_dates(cells) > 0.5:
        return "hour" if has_date else "date"
    first = cells.dropna().iloc[0]
    if not math.isnan(clock_seconds(first)) and not _spelling_of_numbers(cells):
        return "hour"
    if key_of(first) in MONTHS:
        return "month"
    spelling = "" if has_date else _spelling_of_numbers(cells)
    if spelling and spelling != "years":
        return "date"
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(cells.name)).lower()))
    for word in re.sub(r"\bdate (of|in)\b|\b(of|in) (the )?\w+", lambda of: "day" * bool(of[1]), words).split():
        for role, unit in _UNITS.items():
            if re.fullmatch(f"({unit.names})s?", word) and all(part.role != role for part in earlier):
                return role
    if not earlier or (spelling and all(part.role in ("day", "month") for part in earlier)):
        return "year" if spelling else ""
    return "hour" if earlier[-1].role == "date" else _UNITS[earlier[-1].role].then if earlier[-1].role else ""


def _require_one_time(names: Sequence[str], roles: list[str]) -> None:
    found = set(roles)
    clash = "date" in found and found - {"date", "hour", "minute", "second"}
    if "" in found or len(found) < len(roles) or clash or len(found & {"quarter", "month", "week"}) > 1:
        raise TdgError(
            f"cannot make one time of the columns {', '.join(map(repr, names))}; "
            "give --time a date and an hour, or year, month and day in that order"
        )


def _plain_numbers(table: RawTable, cells: pd.Series, mark: str, usual_delimiter: str) -> tuple[np.ndarray, str]:
    name = str(cells.name)
    unblanked = replace(
        table, cells=table.cells.assign(**{name: cells}), conventions=replace(table.conventions, na_values=())
    )
    doubtful = len(readings_of(cells)) > 1
    numbers = NumberReader(unblanked, list(table.cells) if doubtful else [name]).read(name, mark, usual_delimiter)
    if numbers.unread.any():
        raise TdgError(f"{first_of(cells, numbers.unread)} is not a number; correct it, or give it to --na-values")
    return numbers.values, numbers.mark


def _unit_values(cells: pd.Series, part: Part, bounded: bool) -> tuple[np.ndarray, str]:
    unit, numbers, spelling = _UNITS[part.role], readings_of(cells)[0], part.spelling
    values = numbers.values
    if part.role == "hour":
        if cells.dtype.kind == "M" or share_of_dates(cells) > 0.5:  # spreadsheets put a day in 1899 before a clock
            cells = cells.map(lambda cell: re.split("[T ]", str(cell), maxsplit=1)[-1], na_action="ignore")
        clocks = by_value(cells, lambda cell: clock_seconds(cell) if isinstance(cell, str) else math.nan, math.nan)
        known = values[np.isfinite(values)]
        if np.isfinite(clocks).sum() >= len(known):
            values = clocks / 3600
        elif numbers.unit == "days":
            values = np.round(values * DAY) / 3600
        elif spelling == "hhmm" or np.median(known) >= 100:
            values, spelling = np.where(values % 100 < 60, values // 100 + values % 100 / 60, np.nan), "hhmm"
        elif known.max() < 1:  # a spreadsheet's share of a day
            values = np.round(values * DAY) / 3600
    elif part.role in ("month", "quarter"):
        named = MONTHS if part.role == "month" else {f"q{number}": number for number in range(1, 5)}
        words = by_value(cells, lambda cell: named.get(key_of(cell), math.nan), math.nan)
        values = np.where(np.isnan(values), words, values)
    fits = (values >= unit.first) & (values < unit.last + 1) if bounded else np.isfinite(values)
    if (unread := ~fits & ~missing(cells)).any():
        raise TdgError(f"{first_of(cells, unread)} cannot be the {part.role}; correct it, or check the order in --time")
    return values, spelling


def _kind_of_weeks(table: RawTable, cells: pd.Series, weeks: np.ndarray, timeline: Timeline) -> str:
    """ISO weeks if all can be; a week 0 shows that they are counted from the year's first Monday."""
    years = readings_of(table.column(next(p.name for p in timeline.parts if p.role == "year"), is_time=True))[0].values
    if (weeks == 0).any():
        return "monday"
    if (odd := np.isnan(week_seconds(years, weeks, "iso")) & np.isfinite(years + weeks)).any():
        table.warnings.append(
            f"{first_of(cells, odd)} is no ISO week of its year, so weeks were counted from 1 January"
        )
    return "" if odd.any() else "iso"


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
        start = week_seconds(year, values.pop("week"), next(p.spelling for p in timeline.parts if p.role == "week"))
    if (impossible := known & np.isnan(start)).any():
        culprit = next(columns[role] for role in ("week", "day", "year") if role in columns)
        raise TdgError(f"{first_of(culprit, impossible)} makes no date; correct it")
    return start + offset(values)
