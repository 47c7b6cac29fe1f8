"""The target's column: whether it holds values or classes, and its labels. Classes keep their spelling."""

import contextlib
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.table_spec import EXACT, ColumnSpec
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import FLAGS, by_value, first_of, key_of, missing
from tdgbench.reading.columns import are_long_codes, holds_numbers, number_readings, numbers_of, with_number_format
from tdgbench.reading.limits import require_within
from tdgbench.reading.number_cells import is_number
from tdgbench.reading.numbers import not_a_number
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted, some

MOST_NUMBERED_CLASSES = 10
FEWEST_COUNTS = 5  # Fewer distinct values fit a distribution of counts by chance.
COUNT_DISTANCE = 0.1  # The total variation distance within which the labels look like counts.
RARE_SLIP = 0.05  # A slip has under this share of the rows of the usual spelling.
_COUNT_NAME = re.compile(r"(?i)(^|[\W_])(counts?|n|num|units|qty|quantity|sales|sold|orders|demand|visits)($|[\W_])")
_CLASS_NAME = re.compile(r"(?i)(^|[\W_])(class|label|type|category|code|digit|grade|rating|status)($|[\W_])")


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's value, or the index of its class. It is NaN where the cell is missing."""

    values: np.ndarray
    classes: tuple[Any, ...] = ()  # as the table spells them


def guess_target(table: RawTable, column: ColumnSpec) -> ColumnSpec:
    """Return the target with its kind, unless that is declared, and its format."""
    if not column.kind:
        kind, reason = _kind_shown(table, column.name)
        column = replace(column, kind=kind).because(reason)
    if column.kind == "category":
        return column
    reading = number_readings(table, column.name)[0]
    if reading.unread.any():
        cure = f"give it to {option('na_values')}, or use {option('task', 'classification')}"
        raise not_a_number(table.column(column.name), reading, cure)
    return with_number_format(table, column)


def labels_of(table: RawTable, column: ColumnSpec) -> Labels:
    """Return the labels of the target's column, as its kind says."""
    if column.kind == "number":
        return Labels(numbers_of(table, column).values)
    return table.remembered(("classes", column.name), lambda: _classes(table, column))


def _kind_shown(table: RawTable, name: str) -> tuple[str, str]:
    if table.is_categorical(name):
        return "category", "the frame declares categories"
    cells = table.column(name)
    reading = number_readings(table, name)[0]
    if not holds_numbers(table, cells, reading, f"use {option('task', 'classification')}"):
        return "category", "it holds words"
    if are_long_codes(cells, reading):
        return "category", "its numbers are too long to be quantities"
    values = reading.values[np.isfinite(reading.values) & ~np.isin(reading.values, table.spec.na_numbers)]
    if len(np.unique(values[:1000])) > MOST_NUMBERED_CLASSES:
        return "number", "it holds many different numbers"
    distinct = np.unique(values)
    if 0 < len(distinct) <= 2:
        return "category", "it has two values"
    if len(distinct) > MOST_NUMBERED_CLASSES or not len(distinct):
        return "number", "it holds many different numbers"
    if ":" in str(cells[cells.first_valid_index()]):
        return "category", "it holds a few times of day"
    if reading.unit or name in table.units or (distinct % 1).any():
        return "number", "its numbers have fractions or a unit"
    return _kind_of_whole_numbers(name, values)


def _kind_of_whole_numbers(name: str, values: np.ndarray) -> tuple[str, str]:
    """A few whole numbers may be classes or counts. It raises where they look like counts and the name is silent."""
    if _CLASS_NAME.search(name):
        return "category", "it holds a few whole numbers, and its name says that they are classes"
    if _COUNT_NAME.search(name):
        return "number", "its name says that it holds counts"
    if _look_like_counts(values):
        raise TdgError(
            f"the target {name!r} holds whole numbers from {values.min():g} to {values.max():g}, which are spread as "
            f"counts are; give {option('task', 'regression')} if they are counts, or "
            f"{option('task', 'classification')} if they name classes"
        )
    return "category", "it holds a few whole numbers, which are not spread as counts are"


def _look_like_counts(values: np.ndarray) -> bool:
    """Return whether a binomial, Poisson or negative binomial distribution fits the values.

    The three form Katz's family, in which p(k + 1) / p(k) = (a + b k) / (k + 1). Their moments give a and b.
    """
    if not 0 <= values.min() <= 1 or values.max() > 3 * MOST_NUMBERED_CLASSES:
        return False
    counts = (values - values.min()).astype(np.int64)
    shares = np.bincount(counts) / len(counts)
    if np.count_nonzero(shares) < FEWEST_COUNTS:
        return False
    a = counts.mean() ** 2 / counts.var()
    b = 1 - counts.mean() / counts.var()
    k = np.arange(10 * len(shares))
    fitted = np.cumprod([1, *np.maximum(a + b * k, 0) / (k + 1)])
    fitted = fitted[: len(shares)] / fitted.sum()
    return bool(1 - np.minimum(shares, fitted).sum() < COUNT_DISTANCE)


def _classes(table: RawTable, column: ColumnSpec) -> Labels:
    """Return the classes. Each spelling is one, but for slips. Classes that are numbers come in their order."""
    cells = table.column(column.name)
    reading = number_readings(table, column.name)[0]
    are_numbers = not reading.unread.any() and not reading.unit
    cure = f"merge the rare ones, or check {option('target')}"
    if are_numbers:
        cells = cells.mask(np.isnan(reading.values) | np.isin(reading.values, table.spec.na_numbers))
        cure = f"use {option('task', 'regression')}"
    is_doubtful = missing(cells) & cells.notna().to_numpy()
    if is_doubtful.any():
        table.warn(
            "missing-as-class",
            f"{first_of(cells, is_doubtful)} was read as a class; "
            f"if it means a missing value, give it to {option('na_values')}",
        )
    counts = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    require_within("classes", len(counts) // 10, f"the target {column.name!r}", cure)  # far too many to look at
    class_of = _class_of_each_spelling(table, column, counts)
    classes = sorted(set(class_of.values()), key=lambda cell: (key_of(cell), str(cell)))
    require_within("classes", len(classes), f"the target {column.name!r}", cure)
    if are_numbers:
        is_first = ~cells.duplicated().to_numpy()
        value_of = dict(zip(cells[is_first].tolist(), reading.values[is_first], strict=True))
        classes.sort(key=value_of.__getitem__)
    code_of = {cell: classes.index(name) for cell, name in class_of.items()}
    names = [_storable(name) for name in classes]
    if column.name not in table.dtypes:
        names = _as_numbers(names)
    return Labels(by_value(cells, code_of.__getitem__, np.nan, float), tuple(names))


def _class_of_each_spelling(table: RawTable, column: ColumnSpec, counts: pd.Series) -> dict[Any, Any]:
    """Return each spelling's class, which is itself or the commoner spelling that it is a slip for."""
    commonest: dict[str, tuple[Any, int]] = {}
    class_of = {}
    slips = []
    for cell, count in zip(counts.index.tolist(), counts, strict=True):
        key = key_of(cell)
        usual, usual_count = commonest.setdefault(key, (cell, count))
        if is_number(cell):  # 01 and 1 may be two codes, but 1.0 is how a program writes 1 beside an empty cell.
            tail = "" if column.format.style == EXACT else ".0"
            is_slip = str(cell).removesuffix(tail) == str(usual).removesuffix(tail)
        else:
            is_rare = count < RARE_SLIP * usual_count or (count == 1 and usual_count > 2)
            is_slip = is_rare or (key in FLAGS and len(key) > 1)
        class_of[cell] = usual if is_slip else cell
        if is_slip and str(cell) != str(usual):
            slips.append(f"{cell!r} as {usual!r} ({counted(count, 'row')})")
    if slips:
        table.warn(
            "merged-classes", f"in the target {column.name!r}, other spellings of a class were merged: {some(slips)}"
        )
    return class_of


def _storable(name: Any) -> Any:
    """Return a class's name in a form that JSON can hold."""
    if isinstance(name, pd.Timestamp):
        return name.isoformat()
    return name.encode(errors="backslashreplace").decode() if isinstance(name, str) else name


def _as_numbers(names: list[Any]) -> list[Any]:
    """A file has no types, so its classes are numbers if these are written out as the file spells them."""
    texts = list(map(str, names))
    with contextlib.suppress(ValueError):
        numbers = [int(text) if re.fullmatch(r"-?\d+", text) else float(text) for text in texts]
        distinct = {number for number in numbers if abs(number) < np.inf}
        if list(map(str, numbers)) == texts and len(distinct) == len(names):
            return numbers
    return names
