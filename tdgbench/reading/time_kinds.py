"""Guessing what each of the time's columns holds: dates, plain numbers, or a part such as the month."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from tdgbench.core.table_spec import ColumnSpec
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import first_of, key_of, missing
from tdgbench.reading.date_cells import MONTHS, read_clock
from tdgbench.reading.date_columns import fiscal_year, is_text
from tdgbench.reading.dates import share_of_dates
from tdgbench.reading.numbers import readings_of
from tdgbench.reading.numeric_dates import PACKED_STYLES, YEARS, guess_numeric_style, is_year_point_month
from tdgbench.reading.raw_table import RawTable

_NAMES_OF_PARTS = {
    "year": "y|yy|yyyy|yr|year|jahr|an|année|año|ano",
    "quarter": "q|qtr|quarter|quartal|trimestre",
    "month": "mo|mon|mth|mnth|month|monat|mois|mes",
    "week": "wk|week|isoweek|weekofyear|kw|woche|semaine|semana",
    "day": "d|dd|dy|day|doy|dom|mday|dateofmonth|dayofmonth|dayofyear|tag|jour|día|dia",
    "hour": "h|hh|hr|hour|stunde|heure|hora",
    "minute": "min|minute|minuto",
    "second": "sec|second|sekunde",
}
_NEXT_KIND = {"year": "month", "month": "day", "day": "hour", "date": "hour", "hour": "minute", "minute": "second"}
_NAME_OF_DATES = re.compile(r"date|datum|fecha|stamp|epoch|unix|year|jahr|^(ts|dt|ds|yr)$")


def guess_kinds(table: RawTable, columns: Sequence[ColumnSpec], wants_calendar: bool) -> list[str]:
    """Return each column's kind: "date", "number", a part such as "month", or "" if nothing tells."""
    kinds: list[str] = []
    for column in columns:
        cells = table.column(column.name, is_time=True)
        if missing(cells.head()).all() and missing(cells).all():
            raise table.error(f"the time column {cells.name!r} has no values")
        if column.kind:
            kinds.append(column.kind)
        elif fiscal_year(table, cells):
            kinds.append("date")
        elif len(columns) == 1:
            kinds.append(_kind_alone(cells, wants_calendar))
        else:
            kinds.append(_kind_after(cells, kinds))
    return kinds


def numeric_style_of(cells: pd.Series) -> str:
    """Return the style of dates that a column's numbers could have, or ""."""
    return guess_numeric_style(readings_of(cells)[0].values)


def _kind_alone(cells: pd.Series, wants_calendar: bool) -> str:
    """Return the kind of the time's only column. A number such as 45322 is a date only if something suggests so."""
    if is_text(cells):
        if share_of_dates(cells) > 0:
            return "date"
        raise TdgError(
            f"{first_of(cells, ~missing(cells))} is neither a date nor a number; "
            f"give {option('time')} a column of dates such as 2024-01-31"
        )
    style = numeric_style_of(cells)
    suggests_dates = wants_calendar or _NAME_OF_DATES.search(key_of(cells.name))
    if style in PACKED_STYLES or (style and suggests_dates):
        return "date"
    try:
        return "date" if is_year_point_month(cells) else "number"
    except TdgError:  # what is ambiguous as a date will do as a number
        return "number"


def _kind_after(cells: pd.Series, earlier: list[str]) -> str:
    """Return the kind of one of several columns: by its content, else by its name, else by the kinds before it."""
    if share_of_dates(cells) > 0.5:
        return "hour" if "date" in earlier else "date"
    first_cell = cells.dropna().iloc[0]
    style = numeric_style_of(cells)
    clock_seconds, _, _ = read_clock(str(first_cell))
    if not style and not math.isnan(clock_seconds):
        return "hour"
    if key_of(first_cell) in MONTHS:
        return "month"
    if style not in ("", YEARS) and "date" not in earlier:
        return "date"

    for part in _parts_named_by(str(cells.name)):
        if part not in earlier:
            return part
    if style and set(earlier) <= {"day", "month"}:
        return "year"
    return _NEXT_KIND.get(earlier[-1], "") if earlier else ""


def _parts_named_by(name: str) -> list[str]:
    """Return the parts that the words of a column's name mention. DayOfMonth and date_of_month mention the day only."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words = " ".join(re.findall(r"[^\W\d_]+", spaced))
    words = re.sub(r"\bdate (of|in)\b", "day", words)
    words = re.sub(r"\b(of|in) (the )?\w+", "", words)
    parts = []
    for word in words.split():
        parts += [part for part, names in _NAMES_OF_PARTS.items() if re.fullmatch(f"({names})s?", word)]
    return parts
