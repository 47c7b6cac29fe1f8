"""Reading a column of numbers, and guessing its decimal mark."""

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import TEXT, cast, first_of, matching, missing
from tdgbench.reading.dates import share_of_dates
from tdgbench.reading.number_cells import MAY_BE_NUMBER, parse_number
from tdgbench.reading.raw_table import RawTable

_OTHER_MARK = {".": ",", ",": "."}
_FIRST_CELLS = 200


@dataclass(frozen=True, eq=False)
class Numbers:
    """One way to read a column as numbers."""

    values: np.ndarray  # NaN where a cell is missing or unread
    unread: np.ndarray  # where a cell is neither missing nor a number
    mark: str = ""  # the decimal mark, if it makes a difference
    unit: str = ""
    mixes_marks: bool = False  # whether the other mark reads every cell that this one does not


def read_numbers(table: RawTable, name: str, readings: list[Numbers], usual: Format | None = None) -> Numbers:
    """Return what `choose_reading` does, with the numbers that the user's `na_values` name as missing."""
    reading = choose_reading(table, name, readings, usual)
    if not table.spec.na_values:
        return reading
    is_missing = np.isin(reading.values, table.spec.na_numbers)
    return replace(reading, values=np.where(is_missing, np.nan, reading.values))


def choose_reading(table: RawTable, name: str, readings: list[Numbers], usual: Format | None = None) -> Numbers:
    """Return the right one of a column's `readings_of`, in the unit that its file shows.

    `usual` is the column's format in the table that a model was fitted on.
    """
    reading = readings[0]
    if len(readings) == 2:
        point, comma = readings
        mark = guess_mark(table, name, point, comma, usual or Format())
        reading = point if mark == "." else comma
    if reading.unit:
        return reading
    unit = table.units.get(name, "")
    if unit == "%":  # a workbook stores 0.5 where it shows 50%
        return replace(reading, values=np.round(100 * reading.values, 12), unit=unit)
    return replace(reading, unit=unit)


def guess_mark(table: RawTable, name: str, point: Numbers, comma: Numbers, usual: Format) -> str:
    """Return the decimal mark of a column such as 1,234 that has two readings, or ask the user for it."""
    mark = table.spec.decimal or table.remembered("mark", lambda: _mark_of_other_columns(table))
    if mark:
        return mark
    sign_in_cells = "." if (np.abs(point.values) < np.abs(comma.values)).any() else ","
    if usual.style and (usual.style == sign_in_cells or usual.delimiter == table.delimiter):
        return usual.style
    if sign_in_cells == "." and table.delimiter == ",":
        return "."
    differs = np.abs(point.values - comma.values) > 0
    raise TdgError(
        f"{first_of(table.cells[name], differs)} may hold a decimal mark or a thousands separator; "
        f"give {option('decimal', '.')} or {option('decimal', ',')} to say which sign is the decimal mark"
    )


def _mark_of_other_columns(table: RawTable) -> str:
    """Return the mark that all the columns with one reading have, or ""."""
    marks = []
    for name in table.cells:
        cells = table.column(name)
        if share_of_dates(cells) == 1:
            continue
        readings = readings_of(cells)
        if len(readings) == 1 and not readings[0].unread.any():
            marks.append(readings[0].mark)
    return only_mark(marks)


def only_mark(marks: Iterable[str]) -> str:
    """Return the one decimal mark among those of several columns, or "" if there is none or they differ."""
    distinct = set(marks) - {""}
    return distinct.pop() if len(distinct) == 1 else ""


def not_a_number(cells: pd.Series, reading: Numbers, cure: str = "") -> TdgError:
    """Return the error for the first cell that `reading` could not read. `cure` replaces the usual advice."""
    fault = "has another decimal mark than the rest" if reading.mixes_marks else "is not a number like the others"
    cure = cure or f"correct it, or give it to {option('na_values')}"
    return TdgError(f"{first_of(cells, reading.unread)} {fault}; {cure}")


def readings_of(cells: pd.Series) -> list[Numbers]:
    """Return the reading with the decimal mark that fits most cells.

    If both marks fit the same cells and give other values, there are two readings, and the point's comes first.
    """
    if cells.dtype.kind in "iuf":
        return [Numbers(_finite(cells.to_numpy(float)), np.zeros(len(cells), bool))]
    if cells.dtype.kind == "M":
        return [Numbers(np.full(len(cells), np.nan), cells.notna().to_numpy())]
    if _mark_of_first_cells(cells) == ".":
        reading = _read_with_arrow(cells)
        if reading is not None:
            return [reading]
    repeats_values = len(cells) > 50_000 and cells.iloc[:20_000].nunique() < 10_000
    return _readings_by_value(cells) if repeats_values else _compare_marks(cells)


def _readings_by_value(cells: pd.Series) -> list[Numbers]:
    """Return a long column's readings from those of its distinct values."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    readings = _compare_marks(pd.Series(distinct, dtype=cells.dtype))
    if readings[0].unread.all():  # a column of words takes no memory for its values
        no_values = np.broadcast_to(np.nan, len(cells))
        return [replace(readings[0], values=no_values, unread=np.ones(len(cells), bool))]
    return [replace(reading, values=reading.values[codes], unread=reading.unread[codes]) for reading in readings]


def _compare_marks(cells: pd.Series) -> list[Numbers]:
    """Return the readings of a column of text. The second mark is tried only if it could make a difference."""
    read_with = functools.cache(functools.partial(read_with_mark, cells))
    mark = _mark_of_first_cells(cells)
    if mark and not read_with(mark).unread.any():
        return [read_with(mark)]
    if cells.dtype == TEXT and not matching(cells, "[.,．，]").any():
        return [replace(read_with("."), mark="")]

    point = read_with(".")
    comma = read_with(",")
    if np.array_equal(point.unread, comma.unread):
        if np.array_equal(point.values, comma.values, equal_nan=True):
            return [replace(point, mark="")]
        return [point, comma]
    best = point if point.unread.sum() <= comma.unread.sum() else comma
    fits_neither = point.unread & comma.unread
    return [replace(best, mixes_marks=bool(best.unread.any() and not fits_neither.any()))]


def _mark_of_first_cells(cells: pd.Series) -> str:
    """Return the mark of the first cell that only one mark can read, such as 0.5, or "" if no early cell is so."""
    for cell in cells.iloc[:_FIRST_CELLS].tolist():
        if isinstance(cell, str) and ("." in cell or "," in cell):
            marks = [mark for mark in ".," if parse_number(cell, mark)]
            if len(marks) == 1:
                return marks[0]
    return ""


def read_with_mark(cells: pd.Series, mark: str) -> Numbers:
    """Return a column of text as numbers with this decimal mark.

    Arrow converts the plain cells, and the others are parsed once for each value. The commonest unit holds for the
    whole column, so 5k beside 500 is unread, and is not taken for 5.
    """
    reading = _read_with_arrow(cells) if mark == "." else None
    if reading is not None:
        return reading
    plain_values = _plain_values(cells, mark)
    is_plain = ~np.isnan(plain_values)
    is_other = ~is_plain
    is_other[~is_plain] = ~missing(cells[~is_plain])
    to_parse = is_other
    if cells.dtype == TEXT and is_other.any():
        to_parse = is_other & matching(cells, MAY_BE_NUMBER)
    codes, distinct = pd.factorize(cells[to_parse])
    parsed = [parse_number(cell, mark) for cell in distinct.tolist()]

    unit = _commonest_unit(parsed, plain_values[is_plain])
    values = np.full(len(cells), np.nan) if unit else plain_values
    parsed_values = [number[0] if number and number[1] == unit else np.nan for number in parsed]
    values[to_parse] = np.array(parsed_values)[codes]
    unread = (is_plain | is_other) & np.isnan(values)
    return Numbers(_finite(values), unread, mark, unit)


def _read_with_arrow(cells: pd.Series) -> Numbers | None:
    """Return the reading of text in which every cell is a number as a program writes it, and otherwise None."""
    if cells.dtype != TEXT:
        return None
    try:
        values = np.asarray(cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None
    return Numbers(_finite(values), np.zeros(len(cells), bool), ".")


def _plain_values(cells: pd.Series, mark: str) -> np.ndarray:
    """Return the values of the cells that hold only digits, a sign and separators, and NaN for the others."""
    separator = _OTHER_MARK[mark]
    is_plain = matching(cells, rf"^-?(\d+|[1-9]\d?\d?([{separator}]\d{{3}})+)([{mark}]\d+)?([eE][-+]?\d\d?)?$")
    values = np.full(len(cells), np.nan)
    if is_plain.any():
        text = pa.array(cells if is_plain.all() else cells[is_plain])
        text = pc.replace_substring(text, separator, "")
        if mark == ",":
            text = pc.replace_substring(text, ",", ".")
        values[is_plain] = np.asarray(text.cast(pa.float64()))
    return values


def _commonest_unit(parsed: list[tuple[float, str] | None], plain_values: np.ndarray) -> str:
    """Return the unit of most distinct values. Having no unit counts as one, and wins a tie."""
    counts = Counter(number[1] for number in parsed if number)
    units = [unit for unit in counts if unit]
    if not units:
        return ""
    counts[""] += len(np.unique(plain_values))
    return max(["", *units], key=lambda unit: counts[unit])


def _finite(values: np.ndarray) -> np.ndarray:
    """Return the values with NaN for infinity, and for a number that is too large to be squared."""
    return np.where(np.abs(values) < 1e100, values, np.nan)
