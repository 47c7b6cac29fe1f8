"""A column of labels: values, or classes that keep their spelling."""

import contextlib
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.options import option
from tdgbench.reading.cells import FLAGS, by_value, first_of, key_of, missing
from tdgbench.reading.columns import are_codes, holds_numbers, not_a_number
from tdgbench.reading.limits import require_within
from tdgbench.reading.numbers import is_number, read_numbers, readings_of
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted, some

MOST_NUMBERED_CLASSES = 10
RARE_SLIP = 0.05  # of the rows that have the usual spelling


@dataclass(frozen=True, eq=False)
class Labels:
    name: str
    values: np.ndarray  # NaN where missing
    classes: tuple[Any, ...] = ()  # as the table spells them
    unit: str = ""
    mark: str = ""  # the decimal mark
    dtype: Any = None  # as a frame declares it


def read_labels(table: RawTable, name: str, task: str | None) -> Labels:
    """Without `task`, they are classes if they are text or categorical, or have two values or a few whole ones."""
    reading = (readings := readings_of(cells := table.column(name)))[0]
    task = task or ("classification" if table.is_categorical(name) else "")
    as_classes = f"use {option('task', 'classification')}"
    if reading.unread.any() and task == "regression":
        raise not_a_number(cells, reading, f"give it to {option('na_values')}, or {as_classes}")
    if reading.unread.any() and (task or not holds_numbers(table, cells, reading, as_classes)):
        return _classes(table, cells, None, bool(task))
    # A few clock times are slots; a few whole numbers with a unit are quantities.
    most = MOST_NUMBERED_CLASSES if ":" in str(cells.get(cells.first_valid_index())) else 2
    few = cells.iloc[:1000].nunique() <= most and cells.nunique() <= most
    if task == "classification" or (not task and (few or are_codes(cells, reading))):
        values = np.where(np.isin(reading.values, table.conventions.na_numbers), np.nan, reading.values)
        return _classes(table, cells, None if reading.unit else values, bool(task))
    read = read_numbers(table, name, readings)
    distinct = np.unique(read.values[np.isfinite(read.values)])
    few = len(distinct) == 2 or (len(distinct) <= MOST_NUMBERED_CLASSES and not (read.unit or (distinct % 1).any()))
    if few and not task:
        return _classes(table, cells, read.values, False)
    return Labels(name, read.values, unit=read.unit, mark=read.mark)


def _classes(table: RawTable, cells: pd.Series, values: np.ndarray | None, asked: bool) -> Labels:
    """Each spelling is a class, but for slips. `values` are the cells as numbers, if they all are."""
    cells = cells if values is None else cells.mask(np.isnan(values))
    if (doubtful := missing(cells) & cells.notna().to_numpy()).any():
        table.warnings.append(
            f"{first_of(cells, doubtful)} was read as a class; "
            f"if it means a missing value, give it to {option('na_values')}"
        )
    counts = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    target, cure = f"the target {cells.name!r}", f"merge the rare ones, or check {option('target')}"
    cure = cure if values is None else f"use {option('task', 'regression')}"
    require_within("classes", len(counts) // 10, target, cure)  # far too many to look at
    usual: dict[str, tuple[Any, int]] = {}
    class_of, slips = {}, []
    for cell, count in zip(counts.index.tolist(), counts, strict=True):
        first, most = usual.setdefault(key := key_of(cell), (cell, count))
        if is_number(cell):  # 01 and 1 may be two codes, but 1.0 is how a program writes 1 beside an empty cell
            tail = "" if asked else ".0"
            same = str(cell).removesuffix(tail) == str(first).removesuffix(tail)
        else:
            same = (key in FLAGS and len(key) > 1) or count < RARE_SLIP * most or count == 1 < most / 2
        class_of[cell] = first if same else cell
        if same and str(cell) != str(first):
            slips.append(f"{cell!r} as {first!r} ({counted(count, 'row')})")
    if slips:
        table.warnings.append(f"in {target}, other spellings of a class were merged: {some(slips)}")
    classes = sorted(set(class_of.values()), key=lambda cell: (key_of(cell), str(cell)))
    require_within("classes", len(classes), target, cure)
    if values is not None:
        classes.sort(key=dict(zip(cells.tolist(), values, strict=True)).__getitem__)
    code_of = {cell: classes.index(first) for cell, first in class_of.items()}
    codes = by_value(cells, code_of.__getitem__, np.nan, float)
    labels = [cell.isoformat() if isinstance(cell, pd.Timestamp) else cell for cell in classes]
    labels = [cell.encode(errors="backslashreplace").decode() if isinstance(cell, str) else cell for cell in labels]
    dtype = table.dtypes.get(name := str(cells.name))
    return Labels(name, codes, tuple(_as_numbers(labels) if dtype is None else labels), dtype=dtype)


def _as_numbers(labels: list[Any]) -> list[Any]:
    """A file has no types, so its labels are numbers if these are written out as the file spells them."""
    with contextlib.suppress(ValueError):
        numbers = [int(text) if re.fullmatch(r"-?\d+", text) else float(text) for text in map(str, labels)]
        distinct = {number for number in numbers if abs(number) < np.inf}
        if list(map(str, numbers)) == list(map(str, labels)) and len(distinct) == len(labels):
            return numbers
    return labels
