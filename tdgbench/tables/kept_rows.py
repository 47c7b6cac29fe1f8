"""The rows of a model's table, which `update` adds to. They are kept as cells, so that they can be inspected again."""

from dataclasses import dataclass, field
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd

from tdgbench.core.stages import Arrays
from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.reading.cells import TEXT
from tdgbench.reading.columns import has_leading_zeros, numbers_of
from tdgbench.reading.raw_table import RawTable
from tdgbench.store.cells import packed_cells, unpacked_cells
from tdgbench.tables.datasets import PreparedTable
from tdgbench.tables.fitted_table import label_type

KEPT_NAME = "the model's table"


@dataclass(frozen=True)
class _Description:
    delimiter: str = ""
    units: dict[str, str] = field(default_factory=dict)
    categorical: tuple[str, ...] = ()
    label_type: dict[str, Any] | None = None
    vectors: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class KeptRows:
    """All the rows, with every column but those that the user dropped. An image is kept as its vector."""

    cells: pd.DataFrame
    delimiter: str
    units: dict[str, str]
    categorical: tuple[str, ...]  # the columns that a frame declared so
    label_type: dict[str, Any] | None  # None if the target came from a file, and so has no dtype
    vectors: dict[str, np.ndarray]  # by column of images

    @classmethod
    def of(cls, prepared: PreparedTable) -> Self:
        table = prepared.table
        spec = prepared.spec
        names = [name for name in table.cells if _is_kept(name, table, spec)]
        cells = table.cells[names].reset_index(drop=True)
        for column in spec.columns:
            if column.kind == "number" and column.name in cells and _loses_nothing_as_numbers(table, column):
                cells[column.name] = numbers_of(table, column).values
        for name in table.vectors:
            cells[name] = pd.Series("image", cells.index, TEXT).where(cells[name].notna())
        target_type = None
        if spec.target.name in table.dtypes:
            target_type = label_type(table.dtypes[spec.target.name], prepared.dataset.task.classes)
        categorical = tuple(name for name in names if table.is_categorical(name))
        return cls(cells, table.delimiter, dict(table.units), categorical, target_type, dict(table.vectors))

    @classmethod
    def unpacked(cls, stored: dict[str, Any], arrays: Arrays) -> Self:
        """Return the rows that `packed` stored."""
        about = msgspec.convert(stored, _Description)
        vectors = {name: arrays[f"vectors/{place}"] for place, name in enumerate(about.vectors)}
        cells = unpacked_cells(arrays["cells"])
        return cls(cells, about.delimiter, about.units, about.categorical, about.label_type, vectors)

    def packed(self) -> tuple[dict[str, Any], Arrays]:
        """Return a description and arrays for a file."""
        about = _Description(self.delimiter, self.units, self.categorical, self.label_type, tuple(self.vectors))
        vectors = {f"vectors/{place}": array for place, array in enumerate(self.vectors.values())}
        return msgspec.to_builtins(about), {"cells": packed_cells(self.cells), **vectors}

    def table(self, spec: TableSpec) -> RawTable:
        """Return the rows as a table that is read as `spec` says."""
        dtypes: dict[str, Any] = {name: pd.CategoricalDtype() for name in self.categorical}
        if self.label_type and "categories" in self.label_type:
            dtypes[spec.target.name] = pd.CategoricalDtype(**self.label_type)
        elif self.label_type is not None:
            dtypes[spec.target.name] = pd.api.types.pandas_dtype(self.label_type.get("name", "object"))
        cells = self.cells.set_axis(pd.RangeIndex(1, len(self.cells) + 1))
        return RawTable(
            KEPT_NAME, cells, self.delimiter, spec, dtypes=dtypes, units=dict(self.units), vectors=dict(self.vectors)
        )


def _loses_nothing_as_numbers(table: RawTable, column: ColumnSpec) -> bool:
    """Return whether a column of text can be kept as its numbers, which take less room. 007 could yet be a name."""
    cells = table.cells[column.name]
    if cells.dtype != TEXT or column.unit or column.role in ("time", "unused"):
        return False
    values = numbers_of(table, column).values
    return bool((values[:1000] % 1 > 0).any()) or not has_leading_zeros(cells)


def _is_kept(name: str, table: RawTable, spec: TableSpec) -> bool:
    """Return whether a column is part of the key, or could still be of use."""
    if name in (spec.key or ()) or spec.column(name).role != "unused":
        return True
    return not table.spec.column(name).role and name not in table.unnamed and spec.other_columns != "unused"
