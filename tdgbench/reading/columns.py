"""A column's type, and its cells as numbers: values, seconds or the codes of categories."""

import functools
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import FLAGS, by_value, first_of, key_of, key_or_text
from tdgbench.reading.dates import Dates, read_dates, share_of_dates
from tdgbench.reading.numbers import Numbers, read_numbers, readings_of
from tdgbench.reading.numeric_dates import numbers_as_dates, year_point_month
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.zones import on_one_clock
from tdgbench.wording import counted, some

FEW_VALUES = 20  # so few that 1, 2, 3 and 4+ are taken for categories
FEW_STRAYS = 5
FEWEST_ROWS = 30  # to tell an identifier by
_NUMBERED = "shop|store|branch|outlet|site|station|item|product|article|brand|dept|department|customer|client|user"
_CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|sku|zip|plz|(id|zip|post|postal)?code))$|[a-z](I[dD]|Code)$"
    rf"|(?i:^({_NUMBERED})([\W_]?(id|no|nr|nbr|num|number))?)$"
)
_FISCAL = re.compile(r"period\[(\d*[QY]-(?!DEC)\w+)\]")  # the dtype of quarters or years that are not the calendar's


@dataclass(frozen=True, eq=False)
class Typed:
    column: Column  # an empty cell is the category ""; text that differs in nearly every row has the kind "text"
    spelling: Format
    values: np.ndarray
    cells: pd.Series | None = None  # of text and images

    def texts(self, rows: np.ndarray | slice) -> np.ndarray:
        if self.cells is None:
            return np.array(self.column.levels, object)[self.values[rows].astype(np.int64)]
        return texts_in(self.cells.iloc[rows])


def texts_in(cells: pd.Series) -> np.ndarray:
    return by_value(cells, key_or_text, "", object)


def typed_column(table: RawTable, name: str, kind: str | None, time: Format) -> Typed:
    """Of the `kind` given, or else the one that its cells and name show. Dates take the `time`'s order and clock."""
    if kind in ("text", "image"):
        return Typed(Column(name, kind), Format(), np.zeros(len(table.cells)), table.column(name))  # type: ignore[arg-type]
    reading = (readings := readings_of(cells := table.column(name)))[0]
    if kind == "number" and reading.unread.any():
        raise not_a_number(cells, reading)
    named_code = _CODE_NAME.search(name) and not (reading.values > np.floor(reading.values)).any()
    if kind == "category" or (not kind and (table.is_categorical(name) or named_code or are_codes(cells, reading))):
        return _categories(table, cells, bool(kind))  # store 7 is no nearer to store 8 than to store 20
    if (reading.unread.any() or reading.unit) and not kind and share_of_dates(cells) > 0.9:
        dates = on_one_clock(table, cells, dates_in(table, cells, Format(time.style)), time.zone or None)
        return Typed(Column(name, "date"), dates.spelling, dates.seconds)
    if not holds_numbers(table, cells, reading, f"leave the column out with {option('drop')}"):
        return _categories(table, cells, False)
    read = read_numbers(table, name, readings)
    return Typed(Column(name, unit=read.unit), Format(read.mark, delimiter=table.delimiter), read.values)


def are_codes(cells: pd.Series, reading: Numbers) -> bool:
    """Whole numbers so long that as quantities they would merge."""
    long = np.abs(reading.values) > 2**53
    return bool(long.any()) and cells[long].map(key_of).nunique() > len(np.unique(reading.values[long]))


def _categories(table: RawTable, cells: pd.Series, asked: bool) -> Typed:
    name, (codes, distinct), filled = str(cells.name), pd.factorize(cells), int(cells.count())
    if not asked and len(distinct) >= FEWEST_ROWS and len(distinct) > 0.95 * filled and filled > len(cells) / 2:
        return Typed(Column(name, "text"), Format(), codes, cells)
    written = np.array([*map(key_or_text, distinct.tolist()), *[""] * (filled < len(cells))], object)
    _, first, merged = np.unique(np.array([*map(key_of, written)], object), return_index=True, return_inverse=True)
    if len(first) < len(written):
        table.notes.append(f"in column {name!r}, values that differ only as Yes and YES or 7 and 07 do are one")
    return Typed(Column(name, "category", levels=tuple(written[first])), Format(), merged[codes].astype(np.float32))


def holds_numbers(table: RawTable, cells: pd.Series, reading: Numbers, other_cure: str) -> bool:
    """A few words among many numbers are refused: reading the column as text would quietly lose it."""
    strays, readable = reading.unread.sum(), np.isfinite(reading.values).sum()
    if not strays or (strays >= readable and not reading.mixes_marks):
        return not strays
    rare = cells[reading.unread].nunique() <= FEW_STRAYS or strays < 0.01 * readable
    if reading.mixes_marks or (rare and cells.nunique() > FEW_VALUES):
        raise not_a_number(cells, reading, f"correct it, give it to {option('na_values')}, or {other_cure}")
    table.warnings.append(
        f"{first_of(cells, reading.unread)} is not a number, so the column was read as text; "
        f"if it means a missing value, give it to {option('na_values')}"
    )
    return False


def not_a_number(cells: pd.Series, reading: Numbers, cure: str = "") -> TdgError:
    fault = "has another decimal mark than the rest" if reading.mixes_marks else "is not a number like the others"
    cure = cure or f"correct it, or give it to {option('na_values')}"
    return TdgError(f"{first_of(cells, reading.unread)} {fault}; {cure}")


def dates_in(table: RawTable, cells: pd.Series, usual: Format) -> Dates:
    """Dates as text or as numbers, since a spreadsheet turns the one into the other."""
    if (fiscal := usual.fiscal or fiscal_year(table, cells)) and cells.dtype.kind != "M":
        cells = cells.astype(object).map(lambda cell: _first_day(cell, fiscal), na_action="ignore").astype(object)
    if months := year_point_month(cells, usual.style):
        dates = months
    elif is_text(cells, usual.style):
        dates = read_dates(table, cells, usual.style)
    else:
        numbers = readings_of(cells)[0]
        dates = numbers_as_dates(numbers.values) or Dates(np.full(len(cells), np.nan))
        if (unread := numbers.unread | (np.isnan(dates.seconds) & np.isfinite(numbers.values))).any():
            raise TdgError(f"{first_of(cells, unread)} is not a date; correct it, or leave the cell empty")
    return replace(dates, spelling=replace(dates.spelling, fiscal=fiscal))


def fiscal_year(table: RawTable, cells: pd.Series) -> str:
    return found[1] if (found := _FISCAL.fullmatch(str(table.dtypes.get(str(cells.name))))) else ""


def _first_day(cell: Any, frequency: str) -> Any:
    """2024Q1 of a year that ends in March starts in April 2023. Other dates stay as they are."""
    is_period = re.fullmatch(r"(19|2[01])\d\d(q[1-4])?", key_of(cell))
    return pd.Period(key_of(cell), frequency).start_time.isoformat() if is_period else cell


def is_text(cells: pd.Series, usual_style: str = "") -> bool:
    """Dates come first, since 01.2024 is a number too; but 2024.08 is a share of the year where a model's were."""
    if share_of_dates(cells) == 1 and usual_style != "years":
        return True
    numbers = readings_of(cells)[0]
    return bool(np.isfinite(numbers.values).sum() <= numbers.unread.sum())


def read_like(table: RawTable, column: Column, usual: Format) -> np.ndarray:
    """A new file's column, read as a model's was. A category that the model has not seen is NaN."""
    cells = table.column(column.name)
    if column.is_content:
        values = texts_in(cells)
    elif column.kind == "date":
        values = on_one_clock(table, cells, dates_in(table, cells, usual), usual.zone).seconds
    elif column.kind == "number":
        values = _new_numbers(table, cells, read_numbers(table, str(cells.name), readings_of(cells), usual), column)
    else:
        values = _new_codes(table, cells, column)
    empty = (
        values == "" if column.is_content else np.isnan(values) & (column.kind != "category" or cells.isna().to_numpy())
    )
    if empty.any():
        table.warnings.append(
            f"column {column.name!r} has no value in {empty.sum():,} of {counted(len(cells), 'row')} "
            f"(row {some(cells.index[empty])}), which were scored without it"
        )
    return values


def _new_numbers(table: RawTable, cells: pd.Series, read: Numbers, column: Column) -> np.ndarray:
    if read.unread.any():
        flags = by_value(cells, lambda cell: FLAGS.get(key_of(cell), np.nan), np.nan, float)
        if np.isnan(flags[read.unread | np.isfinite(read.values)]).any():
            raise not_a_number(cells, read)
        return flags
    known, typed = np.isfinite(read.values), table.units.get(column.name)
    if read.unit == column.unit or not known.any():
        return read.values
    if typed and not column.unit:  # the model was fitted on what such cells store
        if typed == "%":
            table.warnings.append(f"the model takes plain numbers in column {column.name!r}, so 50% was read as 0.5")
        return read.values / 100 if typed == "%" else read.values
    if read.unit:
        fitted = f"numbers in {column.unit!r}" if column.unit else "plain numbers"
        raise TdgError(f"{first_of(cells, known)} has another unit; the model takes {fitted}")
    if column.unit == "days" or (column.unit == "%" and np.abs(read.values[known]).max() <= 1):
        table.warnings.append(f"{first_of(cells, known)} was taken to be in {column.unit}; write the unit if it is not")
    return read.values


@functools.lru_cache(maxsize=256)
def _codes_by_key(levels: tuple[str, ...]) -> dict[str, int]:
    code_of = {key_of(level): code for code, level in enumerate(levels)}
    flags = {FLAGS.get(level): code for level, code in code_of.items() if level}
    return {word: flags[flag] for word, flag in FLAGS.items()} | code_of if set(flags) == {0, 1} else code_of


def _new_codes(table: RawTable, cells: pd.Series, column: Column) -> np.ndarray:
    code_of = _codes_by_key(column.levels)
    codes = by_value(cells, lambda cell: code_of.get(key_of(cell), np.nan), code_of.get("", np.nan), float)
    if np.isnan(codes).any() and len(unseen := cells[np.isnan(codes)].dropna()):
        table.warnings.append(
            f"column {column.name!r} has categories that the model has not seen, in {counted(len(unseen), 'row')}: "
            f"{some(map(repr, unseen.unique().tolist()), 3)}; they count as none of the known ones"
        )
    return codes
