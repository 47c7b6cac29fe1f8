"""The target column: the task that it sets, and its cells as values or as the indices of classes."""

import contextlib
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.data import KINDS
from tdgbench.errors import unknown
from tdgbench.tables.cells import FLAGS, RawTable, by_value, first_of, key_of, missing
from tdgbench.tables.columns import are_codes, holds_numbers, not_a_number
from tdgbench.tables.limits import require_within
from tdgbench.tables.numerals import NumberReader, is_number
from tdgbench.wording import counted, some

MOST_NUMBERED_CLASSES = 10
RARE_SLIP = 0.05  # of the rows that have the usual spelling


@dataclass(frozen=True, eq=False)
class Target:
    values: np.ndarray  # NaN where missing
    classes: tuple[Any, ...] = ()  # as the table spells them
    unit: str = ""


def read_target(table: RawTable, numbers: NumberReader, name: str, task: str | None) -> Target:
    """Without `task`, the target holds classes if it is text or categorical, or has two values or a few whole ones."""
    if task is not None and task.lower() not in KINDS:
        raise unknown("task", task, KINDS)
    cells, reading = table.column(name), numbers.readings[name][0]
    task = task.lower() if task else "classification" if table.is_categorical(name) else ""
    if task == "regression" and reading.unread.any():
        raise not_a_number(cells, reading, "give it to --na-values, or use --task classification")
    if reading.unread.any() and (task or not holds_numbers(table, numbers, name, "use --task classification")):
        return _classes(table, cells, None, bool(task))
    # A few clock times are slots; a few whole numbers with a unit are quantities.
    most = MOST_NUMBERED_CLASSES if ":" in str(cells.get(cells.first_valid_index())) else 2
    few = cells.iloc[:1000].nunique() <= most and cells.nunique() <= most
    if task == "classification" or (not task and (few or are_codes(cells, reading))):
        values = np.where(np.isin(reading.values, list(table.conventions.na_numbers.values())), np.nan, reading.values)
        return _classes(table, cells, None if reading.unit else values, bool(task))
    read = numbers.read(name)
    distinct = np.unique(read.values[np.isfinite(read.values)])
    few = len(distinct) == 2 or (len(distinct) <= MOST_NUMBERED_CLASSES and not (read.unit or (distinct % 1).any()))
    return _classes(table, cells, read.values, False) if few and not task else Target(read.values, unit=read.unit)


def _classes(table: RawTable, cells: pd.Series, values: np.ndarray | None, asked: bool) -> Target:
    """Each spelling is a class, but for slips. `values` are the cells as numbers, if they all are."""
    cells = cells if values is None else cells.mask(np.isnan(values))
    if (doubtful := missing(cells) & cells.notna().to_numpy()).any():
        table.warnings.append(
            f"{first_of(cells, doubtful)} was read as a class; if it means a missing value, give it to --na-values"
        )
    counts = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    cure = "merge the rare ones, or check --target" if values is None else "use --task regression"
    require_within("classes", len(counts) // 10, f"the target {cells.name!r}", cure)  # far too many to look at
    usual: dict[str, tuple[Any, int]] = {}
    class_of, slips = {}, []
    for cell, count in zip(counts.index.tolist(), counts, strict=True):
        first, most = usual.setdefault(key := key_of(cell), (cell, count))
        if is_number(cell):  # 01 and 1 may be two codes, but 1.0 is how a program writes 1 beside an empty cell
            same = str(cell) == str(first) or (
                not asked and str(cell).removesuffix(".0") == str(first).removesuffix(".0")
            )
        else:
            same = (key in FLAGS and len(key) > 1) or count < RARE_SLIP * most or count == 1 < most / 2
        class_of[cell] = first if same else cell
        if same and str(cell) != str(first):
            slips.append(f"{cell!r} as {first!r} ({counted(count, 'row')})")
    if slips:
        table.warnings.append(f"in the target {cells.name!r}, other spellings of a class were merged: {some(slips)}")
    classes = sorted(set(class_of.values()), key=lambda cell: (key_of(cell), str(cell)))
    require_within("classes", len(classes), f"the target {cells.name!r}", cure)
    if values is not None:
        classes.sort(key=dict(zip(cells.tolist(), values, strict=True)).__getitem__)
    code_of = {cell: classes.index(first) for cell, first in class_of.items()}
    codes = by_value(cells, code_of.__getitem__, np.nan, float)
    labels = [cell.isoformat() if isinstance(cell, pd.Timestamp) else cell for cell in classes]
    labels = [cell.encode(errors="backslashreplace").decode() if isinstance(cell, str) else cell for cell in labels]
    return Target(codes, tuple(labels if cells.name in table.dtypes else _as_numbers(labels)))


def label_type(dtype: Any, classes: tuple[Any, ...]) -> dict[str, Any]:
    """What `predict` needs to give a frame's classes back in their dtype."""
    if not isinstance(dtype, pd.CategoricalDtype):
        return {"name": str(dtype)} if classes and dtype is not None and dtype.kind != "m" else {}
    categories = dtype.categories.tolist()
    plain = {*map(type, categories)} <= {str, int, float, bool} and set(classes) <= set(categories)
    return {"categories": categories, "ordered": bool(dtype.ordered)} if classes and plain else {}


def _as_numbers(labels: list[Any]) -> list[Any]:
    """A file has no types, so its labels are numbers if these are written out as the file spells them."""
    with contextlib.suppress(ValueError):
        numbers = [int(text) if re.fullmatch(r"-?\d+", text) else float(text) for text in map(str, labels)]
        distinct = {number for number in numbers if abs(number) < np.inf}
        if list(map(str, numbers)) == list(map(str, labels)) and len(distinct) == len(labels):
            return numbers
    return labels
