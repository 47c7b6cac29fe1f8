"""A table's cells as one array of bytes, in Arrow's file format."""

import json
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_AS_JSON = {b"cells": b"json"}  # It marks a column that mixes numbers, truth values and text.


def packed_cells(cells: "pd.DataFrame") -> np.ndarray:
    """Return the bytes from which `unpacked_cells` gives the same cells, of the same types. Each text is held once."""
    import pyarrow as pa

    fields = []
    columns = []
    for name, column in cells.items():
        is_mixed = column.dtype == object
        if is_mixed:
            column = column.map(json.dumps, na_action="ignore").astype(object)
        array = pa.array(column, pa.large_string() if is_mixed else None, from_pandas=column.dtype.kind != "f")
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        columns.append(array.dictionary_encode() if pa.types.is_large_string(array.type) else array)
        fields.append(pa.field(json.dumps(name), columns[-1].type, metadata=_AS_JSON if is_mixed else None))
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields))

    def write(sink: pa.NativeFile) -> None:
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)

    # A buffer of the right size spares the copies that a growing one makes.
    measure = pa.MockOutputStream()
    write(measure)
    content = np.empty(measure.size(), np.uint8)
    write(pa.FixedSizeBufferWriter(pa.py_buffer(content)))
    return content


def unpacked_cells(content: np.ndarray) -> "pd.DataFrame":
    """Return the cells that `packed_cells` was given, with rows that count from 0."""
    import pandas as pd
    import pyarrow as pa

    table = pa.ipc.open_file(pa.py_buffer(content)).read_all()
    columns = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if pa.types.is_dictionary(field.type):
            column = column.cast(pa.large_string())
        if field.metadata == _AS_JSON:
            cells = pd.Series([cell and json.loads(cell) for cell in column.to_pylist()], dtype=object)
        elif pa.types.is_large_string(column.type) or pa.types.is_string(column.type):
            cells = pd.Series(column, dtype=pd.StringDtype("pyarrow", na_value=np.nan))
        else:
            cells = column.to_pandas()
        columns[json.loads(field.name)] = cells
    return pd.DataFrame(columns)
