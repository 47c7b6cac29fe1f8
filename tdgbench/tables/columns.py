"""Each input column's type, and its cells as numbers: values, days or the codes of categories."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.tables.cells import RawTable, by_value, first_of, key_of
from tdgbench.tables.dates import DAY, read_dates, share_of_dates
from tdgbench.tables.numerals import NumberReader, Numbers
from tdgbench.tables.timeline import dates_in
from tdgbench.wording import counted, some

FEW_VALUES = 20  # so few that 1, 2, 3 and 4+ are taken for categories
FEW_STRAYS = 5
_CODE_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|sku|zip|plz|(zip|post|postal)?code))$|[a-z](I[dD]|Code)$")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # "number", "date" or "category"
    spelling: str = ""  # a number's decimal mark, or a date's order
    unit: str = ""
    levels: tuple[str, ...] = ()  # the key of each category; an empty cell is one of them


def infer_column(table: RawTable, numbers: NumberReader, name: str, date_order: str) -> tuple[Column, np.ndarray]:
    cells = table.column(name)
    if name in table.categories or (_CODE_NAME.search(name) and not (numbers.readings[name][0].values % 1 > 0).any()):
        return _categories(table, cells)  # store 7 is no nearer to store 8 than to store 20
    plain = not numbers.unread(name).any() and not numbers.readings[name][0].unit
    if not plain and share_of_dates(cells) > 0.9:
        dates = read_dates(table, cells, date_order)
        return Column(name, "date", dates.order), dates.seconds / DAY
    if holds_numbers(table, numbers, name, "leave the column out with --drop"):
        read = numbers.read(name)
        return Column(name, "number", read.mark, read.unit), read.values
    return _categories(table, cells)


def _categories(table: RawTable, cells: pd.Series) -> tuple[Column, np.ndarray]:
    name = str(cells.name)
    codes, levels = pd.factorize(by_value(cells, key_of, "", object), sort=True)
    if cells.nunique() > np.count_nonzero(levels):
        table.notes.append(
            f"in column {name!r}, values that differ only as Yes and YES or 7 and 07 do are one category"
        )
    return Column(name, "category", levels=tuple(levels)), codes.astype(float)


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
        return dates_in(table, cells, column.spelling).seconds / DAY
    if column.kind == "number":
        read = numbers.read(column.name, column.spelling, usual_delimiter)
        if read.unread.any():
            raise not_a_number(cells, read, "correct it, or give it to --na-values")
        if read.unit not in ("", column.unit):
            fitted = f"numbers in {column.unit!r}" if column.unit else "plain numbers"
            raise TdgError(f"{first_of(cells, np.isfinite(read.values))} has another unit; the model takes {fitted}")
        return read.values
    code_of = {level: code for code, level in enumerate(column.levels)}
    codes = by_value(cells, lambda cell: code_of.get(key_of(cell), np.nan), code_of.get("", np.nan), float)
    if len(unseen := cells[np.isnan(codes)].dropna()):
        table.warnings.append(
            f"column {column.name!r} has categories that the model has not seen, in {counted(len(unseen), 'row')}: "
            f"{some(map(repr, unseen.unique()), 3)}; they count as none of the known ones"
        )
    return codes
