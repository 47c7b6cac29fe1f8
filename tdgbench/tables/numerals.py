"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and 12-, $5 and 5 kg."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.tables.cells import RawTable, first_of, means_missing

_SIGNS = str.maketrans("−–－．，’", "---.,'")
_PLAIN = re.compile(r"-?\d+(\.\d+)?")
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY) ?"
_UNIT = r" ?(?:[%‰$€£¥₹₩₽]|(?:°|[^\W\d_])(?:[^\W\d_]|[/°·.]){0,9}[23]?)"


@dataclass(frozen=True, eq=False)
class Numbers:
    """One way to read a column."""

    values: np.ndarray  # NaN where missing or unread
    unread: np.ndarray
    mark: str = ""  # the decimal mark, where it makes a difference
    unit: str = ""
    mixes_marks: bool = False  # the other mark reads all that this one does not


class NumberReader:
    """Reads a table's columns as numbers. Where 1,234 could be read in two ways, the other columns may settle it."""

    def __init__(self, table: RawTable, names: Iterable[str]) -> None:
        self.table = table
        self.readings = {name: readings_of(table.column(name)) for name in names}
        marks = {only.mark for only, *other in self.readings.values() if not other and not only.unread.any()} - {""}
        self.mark = table.conventions.decimal or (marks.pop() if len(marks) == 1 else "")

    def unread(self, name: str) -> np.ndarray:
        return self.readings[name][0].unread

    def read(self, name: str, usual_mark: str = "", usual_delimiter: str = "") -> Numbers:
        """The usual mark and delimiter are those of the file that a model was fitted on."""
        chosen, *other = self.readings[name]
        if other:
            chosen = {".": chosen, ",": other[0]}[self._settled_mark(name, usual_mark, usual_delimiter)]
        missing = np.isin(chosen.values, list(self.table.conventions.na_numbers.values()))
        return replace(chosen, values=np.where(missing, np.nan, chosen.values), mark=chosen.mark or self.mark)

    def _settled_mark(self, name: str, usual_mark: str, usual_delimiter: str) -> str:
        point, comma = self.readings[name]
        doubtful = np.abs(point.values - comma.values) > 0
        written = "." if (np.abs(point.values) < np.abs(comma.values)).any() else ","
        if self.mark:
            return self.mark
        if usual_mark and (usual_mark == written or usual_delimiter == self.table.delimiter):
            return usual_mark
        if written == "." and self.table.delimiter == ",":
            return "."
        raise TdgError(
            f"{first_of(self.table.column(name), doubtful)} may hold a decimal mark or a thousands separator; "
            "give --decimal . or --decimal , to say which sign is the decimal mark"
        )


def readings_of(cells: pd.Series) -> list[Numbers]:
    """The reading that fits most cells; or both, point first, if they fit the same cells and give other values."""
    if cells.dtype.kind in "iuf":
        return [Numbers(_finite(cells.to_numpy(float)), np.zeros(len(cells), bool))]
    if cells.dtype.kind == "M":
        return [Numbers(np.full(len(cells), np.nan), cells.notna().to_numpy())]
    codes, index = pd.factorize(cells)
    distinct = index.tolist()
    point = _reading(codes, distinct, ".")
    if not point.unread.any() and any(_parse(cell, ".") and not _parse(cell, ",") for cell in distinct):
        return [point]
    comma = _reading(codes, distinct, ",")
    if np.array_equal(point.unread, comma.unread):
        same = np.array_equal(point.values, comma.values, equal_nan=True)
        return [replace(point, mark="")] if same else [point, comma]
    best = min(point, comma, key=lambda reading: reading.unread.sum())
    return [replace(best, mixes_marks=bool(best.unread.any() and not (point.unread & comma.unread).any()))]


def is_number(cell: Any) -> bool:
    return any(_parse(cell, mark) for mark in ".,")


def _reading(codes: np.ndarray, distinct: list[Any], mark: str) -> Numbers:
    """A column has one unit: 5k beside 500 is not the number 5."""
    parsed = [_parse(cell, mark) for cell in distinct]
    units = Counter(number[1] for number in parsed if number)
    unit = max(units, key=units.__getitem__, default="")
    values = np.array([*(number[0] if number and number[1] == unit else math.nan for number in parsed), math.nan])
    unread = np.zeros(len(values), bool)
    for index in np.flatnonzero(np.isnan(values[:-1])):
        unread[index] = not means_missing(distinct[index])
    return Numbers(_finite(values)[codes], unread[codes], mark, unit)


def _finite(values: np.ndarray) -> np.ndarray:
    """Infinity is missing, and so is a number too large to be squared."""
    return np.where(np.abs(values) < 1e100, values, np.nan)


def _parse(cell: Any, mark: str) -> tuple[float, str] | None:
    """A cell's value and unit."""
    if not isinstance(cell, str):
        return (float(cell), "") if type(cell) in (int, float) else None
    if (plain := _PLAIN.fullmatch(cell)) and (mark == "." or not plain[1]):
        return float(cell), ""
    bracketed = cell.startswith("(") and cell.endswith(")")
    match = _pattern(mark).fullmatch((cell[1:-1] if bracketed else cell).translate(_SIGNS))
    if not match or not (match["whole"] or match["fraction"]):
        return None
    whole = re.sub(r"\D", "", match["whole"] or "0")
    value = float(f"{whole}.{match['fraction'] or 0}{match['exponent'] or ''}")
    negative = bracketed or "-" in (match["sign"], match["inner"], match["trailing"])
    return -value if negative else value, (match["currency"] or match["unit"] or "").strip()


@functools.cache
def _pattern(mark: str) -> re.Pattern[str]:
    groups = r"(?:,\d\d)*(?:[, ']\d{3})+" if mark == "." else r"(?:[. ']\d{3})+"  # India writes 12,34,567
    return re.compile(
        rf"(?P<sign>[-+])?(?P<currency>{_CURRENCY})?(?P<inner>-)?(?P<whole>[1-9]\d?\d?{groups}|\d+)?"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?(?P<trailing>-)?(?P<unit>{_UNIT})?"
    )
