"""Tables whose columns have types already: pandas, Polars and Arrow frames, and Parquet."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tdgbench.errors import TdgError
from tdgbench.tables.cells import Conventions, RawTable, key_of, tidy, tidy_column
from tdgbench.tables.layout import distinct_names
from tdgbench.tables.limits import readable_as, require_bytes, require_size

_EXACT = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # beside a null, these would become floats


def as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TdgError(f"a table is a file's path or a pandas, Polars or Arrow frame, not {type(frame).__name__}")
    with readable_as(f"the {type(frame).__name__}", "table"):
        table = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
        exact = {column.type: _EXACT.get(column.type) for column in table.columns if column.null_count}
        return table.to_pandas(types_mapper=exact.get)


def from_frame(name: str, frame: pd.DataFrame, wanted: Sequence[str], conventions: Conventions) -> RawTable:
    """An index level is a column if it has a name, holds dates or is asked for as `index`."""
    require_size(name, *frame.shape)
    columns = [(tidy(str(heading)), frame.iloc[:, position]) for position, heading in enumerate(frame.columns)]
    taken, bare = set(map(key_of, frame.columns)), []
    for level, heading in enumerate(frame.index.names):
        values, asked = frame.index.get_level_values(level), "index" in map(key_of, wanted)
        label = "index" if heading is None else tidy(str(heading))
        dated = isinstance(values, pd.DatetimeIndex | pd.PeriodIndex)
        if key_of(label) not in taken and (heading is not None or asked or dated):
            columns.append((label, values.to_series()))
            bare += [label] * (heading is None)
    names, unnamed, remarks = distinct_names([heading for heading, _ in columns])
    rows, cells, dtypes = pd.RangeIndex(1, len(frame) + 1), {}, {}
    for heading, (_, column) in zip(names, columns, strict=True):
        dtypes[heading] = dtype = column.dtype
        if re.match(r"period\[\d*[QYA]-(?!DEC)", str(dtype)) and not conventions.first_format:
            column = column.dt.start_time  # as text, 2024Q1 of a fiscal year would pass for January
        cells[heading] = tidy_column(column.set_axis(rows), exact=not conventions.first_format)
    units = {heading: "days" for heading, dtype in dtypes.items() if dtype.kind == "m"}
    return RawTable(name, pd.DataFrame(cells, rows), "", conventions, (*unnamed, *bare), dtypes, units, [], remarks)


def read_parquet(name: str, source: Path | bytes, unused: Callable[[str], bool]) -> pd.DataFrame:
    """A folder of parts, or one file's bytes. Unused columns are not read, and come back empty."""
    import pyarrow.dataset as ds

    with readable_as(name, "Parquet file" if isinstance(source, bytes) else "folder of Parquet files"):
        if isinstance(source, bytes):
            parts, schemas = [ds.ParquetFileFormat().make_fragment(pa.py_buffer(source))], []
        else:
            folder = ds.dataset(source, format="parquet", partitioning="hive")
            parts, schemas = list(folder.get_fragments()), [folder.schema]
        if not parts:
            raise TdgError(f"{source!s} is not a file, and holds no Parquet files")
        schema = pa.unify_schemas([*schemas, *(part.physical_schema for part in parts)], promote_options="permissive")
        used = [column for column in schema.names if not unused(column)]
        require_size(name, sum(part.metadata.num_rows for part in parts), len(schema))
        groups = (group for part in parts for group in part.metadata.to_dict()["row_groups"])
        chunks = (chunk for group in groups for chunk in group["columns"] if chunk["path_in_schema"] in used)
        require_bytes(name, sum(chunk["total_uncompressed_size"] for chunk in chunks))
        batches, size = [], 0
        for part in parts:  # a text that repeats is stored once, so only reading tells the whole size
            for batch in part.to_batches(schema, used, batch_size=2048, batch_readahead=0, use_threads=False):
                batches.append(batch)
                require_bytes(name, size := size + sum(c.nbytes for c in batch if not pa.types.is_dictionary(c.type)))
        kept = pa.schema(map(schema.field, used), schema.metadata)
        frame = as_pandas(pa.Table.from_batches(batches, kept))
    return frame.reindex(columns=[*frame, *(column for column in schema.names if column not in used)])
