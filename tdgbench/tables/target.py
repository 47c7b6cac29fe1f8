"""The target column: the task that it sets, and its cells as values or as the indices of classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.data import KINDS
from tdgbench.errors import unknown
from tdgbench.tables.cells import RawTable, by_value, first_of, key_of, means_missing
from tdgbench.tables.columns import holds_numbers, not_a_number
from tdgbench.tables.limits import require_within
from tdgbench.tables.numerals import NumberReader

MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Target:
    values: np.ndarray  # NaN where missing
    classes: tuple[Any, ...] = ()  # as the table spells them
    unit: str = ""


def read_target(table: RawTable, numbers: NumberReader, name: str, task: str | None) -> Target:
    """Without `task`, the target holds classes if it is text, has two values, or has a few whole numbers."""
    if task is not None and task.lower() not in KINDS:
        raise unknown("task", task, KINDS)
    task, cells = task and task.lower(), table.column(name)
    if task == "regression" and numbers.unread(name).any():
        raise not_a_number(cells, numbers.readings[name][0], "give it to --na-values, or use --task classification")
    labelled = numbers.readings[name][0].unit and (task == "classification" or (not task and cells.nunique() == 2))
    if labelled or (task and numbers.unread(name).any()):
        return _named_classes(table, cells)
    if not holds_numbers(table, numbers, name, "use --task classification"):
        return _named_classes(table, cells)
    read = numbers.read(name)
    codes, distinct = pd.factorize(read.values, sort=True)
    whole = bool((distinct % 1 == 0).all())
    few = len(distinct) == 2 or (whole and len(distinct) <= MOST_NUMBERED_CLASSES and not read.unit)
    if task == "regression" or not (task or few):
        return Target(read.values, unit=read.unit)
    require_within("classes", len(distinct), f"the target {name!r}", "use --task regression")
    return Target(np.where(codes < 0, np.nan, codes), tuple(map(int if whole else float, distinct)))


def _named_classes(table: RawTable, cells: pd.Series) -> Target:
    codes, keys = pd.factorize(by_value(cells, key_of, None, object), sort=True)
    require_within("classes", len(keys), f"the target {cells.name!r}", "merge the rare ones, or check --target")
    if (doubtful := by_value(cells, means_missing, False)).any():
        table.warnings.append(
            f"{first_of(cells, doubtful)} was read as a class; if it means a missing value, give it to --na-values"
        )
    commonest_last = cells.value_counts(sort=False).sort_values(kind="stable").index
    spelling = {key_of(cell): cell if isinstance(cell, str | bool) else key_of(cell) for cell in commonest_last}
    return Target(np.where(codes < 0, np.nan, codes), tuple(spelling[key] for key in keys))
