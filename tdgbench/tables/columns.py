"""Each input column's type, and its cells as numbers: values, days or the codes of categories."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.tables.cells import FLAGS, RawTable, by_value, first_of, key_of
from tdgbench.tables.dates import DAY, read_dates, share_of_dates
from tdgbench.tables.numerals import NumberReader, Numbers
from tdgbench.tables.timeline import Part, dates_in
from tdgbench.tables.zones import on_one_clock
from tdgbench.wording import counted, some

FEW_VALUES = 20  # so few that 1, 2, 3 and 4+ are taken for categories
FEW_STRAYS = 5
FEWEST_ROWS = 30  # to tell an identifier by
_CODE_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|sku|zip|plz|(zip|post|postal)?code))$|[a-z](I[dD]|Code)$")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # "number", "date" or "category"; or "identifier", which is no input
    spelling: str = ""  # a number's decimal mark, or a date's order
    unit: str = ""
    levels: tuple[str, ...] = ()  # the key of each category; an empty cell is one of them
    zone: str = ""  # the clock that dates with an offset are put on


def infer_column(table: RawTable, numbers: NumberReader, name: str, time: Part) -> tuple[Column, np.ndarray]:
    cells, reading = table.column(name), numbers.readings[name][0]
    named_code = _CODE_NAME.search(name) and not (reading.values > np.floor(reading.values)).any()
    if table.is_categorical(name) or named_code or are_codes(cells, reading):
        return _categories(table, cells)  # store 7 is no nearer to store 8 than to store 20
    if (reading.unread.any() or reading.unit) and share_of_dates(cells) > 0.9:
        dates = on_one_clock(table, cells, read_dates(table, cells, time.spelling), time.zone or None)
        return Column(name, "date", dates.order, zone=dates.zone), dates.seconds / DAY
    if holds_numbers(table, numbers, name, "leave the column out with --drop"):
        read = numbers.read(name)
        return Column(name, "number", read.mark, read.unit), read.values
    return _categories(table, cells)


def are_codes(cells: pd.Series, reading: Numbers) -> bool:
    """Whole numbers so long that as quantities they would merge."""
    long = np.abs(reading.values) > 2**53
    return bool(long.any()) and cells[long].map(key_of).nunique() > len(np.unique(reading.values[long]))


def _categories(table: RawTable, cells: pd.Series) -> tuple[Column, np.ndarray]:
    name, (codes, distinct), filled = str(cells.name), pd.factorize(cells), int(cells.count())
    if len(distinct) >= FEWEST_ROWS and len(distinct) > 0.95 * filled and filled > len(cells) / 2:
        return Column(name, "identifier"), codes
    keys = [*map(key_of, distinct.tolist()), *[""] * (filled < len(cells))]
    merged, levels = pd.factorize(np.array(keys, object), sort=True)
    if len(distinct) > np.count_nonzero(levels):
        table.notes.append(
            f"in column {name!r}, values that differ only as Yes and YES or 7 and 07 do are one category"
        )
    return Column(name, "category", levels=tuple(levels)), merged[codes].astype(np.float32)


def holds_numbers(table: RawTable, numbers: NumberReader, name: str, other_cure: str) -> bool:
    """A few words among many numbers are refused: reading the column as text would quietly lose it."""
    cells, reading = table.column(name), numbers.readings[name][0]
    strays, readable = reading.unread.sum(), np.isfinite(reading.values).sum()
    if not strays or (strays >= readable and not reading.mixes_marks):
        return not strays
    rare = cells[reading.unread].nunique() <= FEW_STRAYS or strays < 0.01 * readable
    if reading.mixes_marks or (rare and cells.nunique() > FEW_VALUES):
        raise not_a_number(cells, reading, f"correct it, give it to --na-values, or {other_cure}")
    table.warnings.append(
        f"{first_of(cells, reading.unread)} is not a number, so the column was read as text; "
        "if it means a missing value, give it to --na-values"
    )
    return False


def not_a_number(cells: pd.Series, reading: Numbers, cure: str) -> TdgError:
    fault = "has another decimal mark than the rest" if reading.mixes_marks else "is not a number like the others"
    return TdgError(f"{first_of(cells, reading.unread)} {fault}; {cure}")


def read_column(table: RawTable, numbers: NumberReader, column: Column, usual_delimiter: str) -> np.ndarray:
    """A new file's column, read as the model's was."""
    cells = table.column(column.name)
    if column.kind == "date":
        values = on_one_clock(table, cells, dates_in(table, cells, column.spelling), column.zone).seconds / DAY
    elif column.kind == "number":
        values = _new_numbers(table, cells, numbers.read(column.name, column.spelling, usual_delimiter), column)
    else:
        values = _new_codes(table, cells, column)
    empty = np.isnan(values) & (column.kind != "category" or cells.isna().to_numpy())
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
            raise not_a_number(cells, read, "correct it, or give it to --na-values")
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
        cure = "fit the model again to read percentages from a workbook" if typed else "write the unit if it is another"
        table.warnings.append(f"{first_of(cells, known)} was taken to be in {column.unit}; {cure}")
    return read.values


def _new_codes(table: RawTable, cells: pd.Series, column: Column) -> np.ndarray:
    code_of = {level: code for code, level in enumerate(column.levels)}
    flags = {FLAGS.get(level): code for level, code in code_of.items() if level}
    if set(flags) == {0, 1} and not table.conventions.first_format:
        code_of = {word: flags[flag] for word, flag in FLAGS.items()} | code_of
    codes = by_value(cells, lambda cell: code_of.get(key_of(cell), np.nan), code_of.get("", np.nan), float)
    if len(unseen := cells[np.isnan(codes)].dropna()):
        table.warnings.append(
            f"column {column.name!r} has categories that the model has not seen, in {counted(len(unseen), 'row')}: "
            f"{some(map(repr, unseen.unique().tolist()), 3)}; they count as none of the known ones"
        )
    return codes
