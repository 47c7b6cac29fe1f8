"""What a model remembers of its table, apart from the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.tables.datasets import PreparedTable
from tdgbench.tables.late_labels import class_counts
from tdgbench.tables.periods import Span

RANGE_STEPS = 100  # A range is widened to round numbers, about this many to its width, so that it shows no row's value.


@dataclass(frozen=True, eq=False)
class FittedTable:
    """All that it takes to turn new rows into the kind of rows that the model learnt from."""

    spec: TableSpec
    declared: TableSpec  # the part of the spec that the user gave, from which an update starts again
    columns: tuple[Column, ...]  # the inputs: those of x in their order, and then text and images
    span: Span
    classes: tuple[bool | int | float | str, ...]
    label_type: dict[str, Any]  # of a frame's classes: the dtype's name, or the arguments of a categorical one
    ranges: np.ndarray  # (columns of x, 2): each one's least and greatest value
    class_counts: np.ndarray  # of a few classes: each period's number, and its rows of each

    @classmethod
    def of(cls, prepared: PreparedTable, declared: TableSpec) -> Self:
        dataset = prepared.dataset
        y = np.concatenate([domain.y for domain in dataset.domains])
        times = np.array([domain.time for domain in dataset.domains])
        numbers = prepared.span.periods.numbers(times).repeat([len(domain.y) for domain in dataset.domains])
        return cls(
            spec=prepared.spec,
            declared=declared,
            columns=(*dataset.raw_task.columns, *dataset.contents),
            span=prepared.span,
            classes=dataset.task.classes,
            label_type=label_type(prepared.table.dtypes.get(dataset.label), dataset.task.classes),
            ranges=_ranges(prepared),
            class_counts=class_counts(y, numbers, dataset.task.classes),
        )

    @cached_property
    def x_columns(self) -> list[Column]:
        return [column for column in self.columns if column.is_in_x]

    @cached_property
    def x_specs(self) -> list[ColumnSpec]:
        """The spec of each column of x."""
        return [self.spec.column(column.name) for column in self.x_columns]

    @cached_property
    def contents(self) -> list[Column]:
        """The columns of text and images."""
        return [column for column in self.columns if column.is_content]

    @cached_property
    def needed(self) -> list[str]:
        """The names of the columns that a row to predict must have."""
        inputs = [column.name for column in self.columns if column.role != "past"]
        return [column.name for column in self.spec.time] + inputs

    @property
    def positive(self) -> int | None:
        """The index of the class of interest."""
        return None if self.spec.positive is None else list(map(str, self.classes)).index(self.spec.positive)


def label_type(dtype: Any, classes: tuple[Any, ...]) -> dict[str, Any]:
    """Return what `predict` needs to give a frame's classes back in their dtype."""
    if not classes or dtype is None or dtype.kind == "m":
        return {}
    if not isinstance(dtype, pd.CategoricalDtype):
        return {"name": str(dtype)}
    categories = dtype.categories.tolist()
    is_plain = set(map(type, categories)) <= {str, int, float, bool} and set(classes) <= set(categories)
    return {"categories": categories, "ordered": bool(dtype.ordered)} if is_plain else {}


def _ranges(prepared: PreparedTable) -> np.ndarray:
    """Return each input's least and greatest value, wild ones apart. A category has zeros."""
    columns = prepared.dataset.raw_task.columns
    ranges = np.zeros((len(columns), 2))
    for place, column in enumerate(columns):
        if column.name in prepared.numbers:
            values = prepared.numbers[column.name]
            is_sound = ~prepared.wild_cells[column.name]
            low = np.fmin.reduce(values, where=is_sound, initial=np.nan)
            high = np.fmax.reduce(values, where=is_sound, initial=np.nan)
            step = 10 ** np.ceil(np.log10((high - low) / RANGE_STEPS)) if high > low else 1
            ranges[place] = np.floor(low / step) * step, np.ceil(high / step) * step
    return ranges
