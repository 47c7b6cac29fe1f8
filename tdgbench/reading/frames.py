"""Tables whose columns have types already: pandas, Polars and Arrow frames, and Parquet."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tdgbench.errors import TdgError
from tdgbench.reading.cells import key_of, tidy, tidy_column
from tdgbench.reading.headers import distinct_names
from tdgbench.reading.limits import readable_as, require_bytes, require_size
from tdgbench.reading.raw_table import RawTable

_EXACT = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # beside a null, these would become floats
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}


def as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if isinstance(frame, pd.Series | Mapping):
        return _from_names(frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TdgError(f"a table is a file's path or a pandas, Polars or Arrow frame, not {type(frame).__name__}")
    with readable_as(f"the {type(frame).__name__}", "table"):
        table = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
        for place, field in enumerate(table.schema):
            if pa.types.is_dictionary(field.type):  # Polars' codes are unsigned, which Arrow 15 cannot hand to pandas
                signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
                table = table.set_column(place, field.name, table[place].cast(signed))
        exact = {column.type: _EXACT.get(column.type) for column in table.columns if column.null_count}
        return table.to_pandas(types_mapper=exact.get)


def _from_names(cells: pd.Series | Mapping[Any, Any]) -> pd.DataFrame:
    """One row; or, if a dictionary holds lists, its columns."""
    if isinstance(cells, pd.Series):
        return pd.DataFrame([cells.astype(object)]).infer_objects()
    with readable_as("the dictionary", "table"):
        return pd.DataFrame(dict(cells) if any(map(pd.api.types.is_list_like, cells.values())) else [dict(cells)])


def from_frame(name: str, frame: pd.DataFrame, wanted: Sequence[str], keeps_every_row: bool) -> RawTable:
    """An index level is a column if it has a name, holds dates or is asked for as `index`."""
    require_size(name, *frame.shape)
    rows = pd.RangeIndex(1, len(frame) + 1)
    columns = [(tidy(str(heading)), column) for heading, column in frame.set_axis(rows).items()]
    taken, bare = set(map(key_of, frame.columns)), []
    for level, heading in enumerate(frame.index.names):
        values, asked = frame.index.get_level_values(level), "index" in map(key_of, wanted)
        label = "index" if heading is None else tidy(str(heading))
        dated = isinstance(values, pd.DatetimeIndex | pd.PeriodIndex)
        if key_of(label) not in taken and (heading is not None or asked or dated):
            columns.append((label, values.to_series(rows)))
            bare += [label] * (heading is None)
    names, unnamed, remarks = distinct_names([heading for heading, _ in columns])
    given = dict(zip(names, (column for _, column in columns), strict=True))
    cells = pd.DataFrame({heading: tidy_column(column) for heading, column in given.items()}, rows)
    dtypes = {heading: column.dtype for heading, column in given.items()}
    units = {heading: "days" for heading, dtype in dtypes.items() if dtype.kind == "m"}
    table = RawTable(name=name, cells=cells, unnamed=(*unnamed, *bare), dtypes=dtypes, units=units)
    for remark in remarks:
        table.warn("repeated-name", remark)
    return replace(table, written=pd.DataFrame(given, rows, copy=False)) if keeps_every_row else table


def read_parquet(name: str, source: Path | bytes, unused: Callable[[str], bool]) -> pd.DataFrame:
    """A folder of parts, or one file's bytes. Unused columns are not read, and come back empty."""
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    pd.io.parquet.get_engine("pyarrow")  # tells Arrow of pandas' periods and intervals
    with readable_as(name, "Parquet file" if isinstance(source, bytes) else "folder of Parquet files"):
        parts: list[tuple[Any, dict]] = [(pa.BufferReader(source), {})] if isinstance(source, bytes) else []
        if isinstance(source, Path):  # a folder's name such as city=Oslo stands for a column
            fragments = ds.dataset(source, format="parquet", partitioning="hive").get_fragments()
            parts = [(part.path, ds.get_partition_keys(part.partition_expression)) for part in fragments]
            parts.sort(key=lambda part: _natural_order(part[0]))
            _require_no_log(name, [file for file, _ in parts])
        if not parts:
            raise TdgError(f"{source!s} is not a file, and holds no Parquet files")
        tables, names, rows, size = [], set(), 0, 0
        for file, keys in parts:  # one by one, since a dataset's scanner reads ahead past any limit
            with pq.ParquetFile(file, coerce_int96_timestamp_unit="us") as part:  # nanoseconds end in 2262
                names.update(part.schema_arrow.names)
                require_size(name, rows := rows + part.metadata.num_rows, len(names))
                used, batches = [column for column in part.schema_arrow.names if not unused(column)], []
                for batch in part.iter_batches(2048, columns=used):  # the file's own sizes count a repeated text once
                    batches.append(batch)
                    size += sum(getattr(cells, "indices", cells).nbytes for cells in batch.columns)
                    require_bytes(name, size)
                table = pa.Table.from_batches(batches) if batches else part.read(used)
            for key in sorted(keys.keys() - names):
                table = table.append_column(key, pa.repeat(keys[key], len(table)))
            tables.append(table)
        frame = as_pandas(pa.concat_tables(tables, promote_options="permissive"))
    return frame.assign(**dict.fromkeys(filter(unused, sorted(names)), float("nan")))


def _natural_order(path: str) -> list[Any]:
    """part.2 comes before part.10."""
    return [int(piece) if place % 2 else piece for place, piece in enumerate(re.split(r"(\d+)", path))]


def _require_no_log(name: str, files: Sequence[str]) -> None:
    """These formats leave deleted and replaced rows in their parts, and only their log tells which."""
    for folder in {folder for file in files for folder in Path(file).absolute().parents}:
        for kind in (kind for log, kind in _LOGS.items() if any(folder.glob(log))):
            raise TdgError(
                f"{name} holds parts of {kind} table, which may include rows that were deleted; "
                "export the table to Parquet or CSV with the program that wrote it"
            )
