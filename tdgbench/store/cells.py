"""A table's cells as one array of bytes, in Arrow's file format."""

import json
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_AS_JSON = {b"cells": b"json"}  # It marks a column that mixes numbers, truth values and text.


def packed_cells(cells: "pd.DataFrame") -> np.ndarray:
    """Return the bytes from which `unpacked_cells` gives the same cells, of the same types."""
    import pyarrow as pa

    fields = []
    columns = []
    for name, column in cells.items():
        is_mixed = column.dtype == object
        if is_mixed:
            column = column.map(json.dumps, na_action="ignore").astype(object)
        columns.append(pa.array(column, pa.large_string() if is_mixed else None, from_pandas=True))
        fields.append(pa.field(json.dumps(name), columns[-1].type, metadata=_AS_JSON if is_mixed else None))
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table)
    return np.frombuffer(sink.getvalue(), np.uint8)


def unpacked_cells(content: np.ndarray) -> "pd.DataFrame":
    """Return the cells that `packed_cells` was given, with rows that count from 0."""
    import pandas as pd
    import pyarrow as pa

    table = pa.ipc.open_file(pa.py_buffer(content)).read_all()
    columns = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if field.metadata == _AS_JSON:
            cells = pd.Series([cell and json.loads(cell) for cell in column.to_pylist()], dtype=object)
        elif pa.types.is_large_string(field.type) or pa.types.is_string(field.type):
            cells = pd.Series(column, dtype=pd.StringDtype("pyarrow", na_value=np.nan))
        else:
            cells = column.to_pandas()
        columns[json.loads(field.name)] = cells
    return pd.DataFrame(columns)
