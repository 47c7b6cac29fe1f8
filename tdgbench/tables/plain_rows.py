"""A short way from a few rows in memory to a model's inputs, for a server that scores one row at a time.

It takes only cells that leave nothing to interpret: finite numbers, categories spelled as the model has them, and ISO
dates with no offset. For anything else it gives up, and the full reader takes over.
"""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain
from tdgbench.core.dates import moments_of
from tdgbench.core.table_spec import ColumnSpec
from tdgbench.reading.cells import key_or_text
from tdgbench.reading.new_columns import codes_by_spelling
from tdgbench.tables.datasets import input_matrix
from tdgbench.tables.fitted_table import FittedTable

MOST_ROWS = 100
_ISO_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1)


def plain_rows(source: object, fitted: FittedTable) -> tuple[Domain, dict[str, Any]] | None:
    """Return the rows and the cells of their time, or None if they need the full reader."""
    spec = fitted.spec
    cells = _cells_by_name(source)
    if not cells or fitted.contents or len(spec.time) != 1 or not all(name in cells for name in fitted.needed):
        return None
    time_cells = cells[spec.time[0].name]
    times = _values(time_cells, spec.time[0], None)
    values = [
        [math.nan] * len(time_cells) if column.role == "past" else _values(cells[column.name], column_spec, column)
        for column, column_spec in zip(fitted.x_columns, fitted.x_specs, strict=True)
    ]
    if times is None or None in values:
        return None
    if spec.na_values and np.isin(np.array(values, float), spec.na_numbers).any():
        return None
    row_times = np.array(times)
    x = input_matrix(fitted.x_columns, np.array(values, float).reshape(-1, len(times)), row_times, spec.is_dated)
    rows = Domain(x, np.zeros(len(x)), 0.0, row_times, np.arange(1, len(x) + 1))
    if all(isinstance(cell, datetime) for cell in time_cells):
        return rows, {spec.time[0].name: moments_of(row_times).astype("datetime64[us]")}
    return rows, {spec.time[0].name: time_cells}


def _cells_by_name(source: object) -> dict[Any, list[Any]]:
    """Return each column's cells as Python's own values. It is empty for a source that is not a few rows."""
    if isinstance(source, pd.DataFrame):
        if len(source) > MOST_ROWS or not len(source) or not source.columns.is_unique:
            return {}
        return dict(zip(source.columns.tolist(), source.to_numpy(object).T.tolist(), strict=True))
    if isinstance(source, Mapping | pd.Series) and not any(map(pd.api.types.is_list_like, dict(source).values())):
        return {name: [cell.item() if isinstance(cell, np.number) else cell] for name, cell in source.items()}
    return {}


def _values(cells: Sequence[Any], spec: ColumnSpec, column: Column | None) -> list[float] | None:
    """Return the cells as numbers, seconds or codes, or None unless they are all plain."""
    if spec.kind == "number" and not spec.unit:
        values = [cell if type(cell) in (int, float) and abs(cell) < 1e15 else None for cell in cells]
    elif spec.kind == "date" and not spec.format.fiscal:
        values = list(map(_seconds, cells))
    elif spec.kind == "category" and column:
        codes = codes_by_spelling(column.levels)
        values = [
            codes.get(key_or_text(cell)) if type(cell) in (str, int, bool) and cell != "" else None for cell in cells
        ]
    else:
        return None
    return None if None in values else values  # type: ignore[return-value]


def _seconds(cell: Any) -> float | None:
    if isinstance(cell, str) and _ISO_DATE.fullmatch(cell):
        try:
            cell = datetime.fromisoformat(cell)
        except ValueError:
            return None
    if isinstance(cell, pd.Timestamp):
        cell = cell.to_pydatetime(warn=False)
    if type(cell) is not datetime or cell.tzinfo or cell.microsecond:
        return None
    return (cell - _EPOCH).total_seconds()
