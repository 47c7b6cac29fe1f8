"""Reading a Parquet file, or a folder of Parquet parts."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tdgbench.errors import TdgError
from tdgbench.reading.frames import as_pandas
from tdgbench.reading.limits import readable_as, require_bytes, require_size

_TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_BATCH_ROWS = 2048


def read_parquet(name: str, source: Path | bytes, unused: Callable[[str], bool]) -> pd.DataFrame:
    """Return the rows of a folder of parts, or of one file's bytes. Unused columns come back empty."""
    pd.io.parquet.get_engine("pyarrow")  # this tells Arrow of pandas' periods and intervals
    if isinstance(source, bytes):
        with readable_as(name, "Parquet file"):
            return _read_parts(name, [(pa.BufferReader(source), {})], unused)
    with readable_as(name, "folder of Parquet files"):
        return _read_parts(name, _parts_in(name, source), unused)


def _parts_in(name: str, folder: Path) -> list[tuple[str, dict[str, Any]]]:
    """Return each part's path, with the values that the names of its folders give, as in city=Oslo."""
    import pyarrow.dataset as ds

    fragments = list(ds.dataset(folder, format="parquet", partitioning="hive").get_fragments())
    if not fragments:
        raise TdgError(f"{folder} is not a file, and holds no Parquet files")
    _require_no_log(name, [fragment.path for fragment in fragments])
    fragments.sort(key=lambda fragment: _natural_order(fragment.path))
    return [(fragment.path, ds.get_partition_keys(fragment.partition_expression)) for fragment in fragments]


def _read_parts(name: str, parts: Iterable[tuple[Any, dict[str, Any]]], unused: Callable[[str], bool]) -> pd.DataFrame:
    """Return the parts end to end. They are read one by one, since a dataset's scanner reads ahead past any limit."""
    import pyarrow.parquet as pq

    tables = []
    names: set[str] = set()
    row_count = 0
    byte_count = 0
    for file, folder_values in parts:
        with pq.ParquetFile(file, coerce_int96_timestamp_unit="us") as part:  # nanoseconds end in the year 2262
            names.update(part.schema_arrow.names)
            row_count += part.metadata.num_rows
            require_size(name, row_count, len(names))
            used = [column for column in part.schema_arrow.names if not unused(column)]
            batches = []
            for batch in part.iter_batches(_BATCH_ROWS, columns=used):
                byte_count += _bytes_in(batch)  # the file's own sizes count a repeated text only once
                require_bytes(name, byte_count)
                batches.append(batch)
            table = pa.Table.from_batches(batches) if batches else part.read(used)
        for column in sorted(folder_values.keys() - names):
            table = table.append_column(column, pa.repeat(folder_values[column], len(table)))
        tables.append(table)
    frame = as_pandas(pa.concat_tables(tables, promote_options="permissive"))
    return frame.assign(**{column: np.nan for column in sorted(names) if unused(column)})


def _bytes_in(batch: pa.RecordBatch) -> int:
    """Return a batch's size, without the dictionaries of its categories, which all batches share."""
    return sum(getattr(cells, "indices", cells).nbytes for cells in batch.columns)


def _natural_order(path: str) -> list[str | int]:
    """Return a key that sorts part.2 before part.10."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", path)]


def _require_no_log(name: str, files: Iterable[str]) -> None:
    """Refuse the formats that leave deleted and replaced rows in their parts, where only a log tells which."""
    folders = {folder for file in files for folder in Path(file).absolute().parents}
    for log, kind in _TABLE_LOGS.items():
        if any(any(folder.glob(log)) for folder in folders):
            raise TdgError(
                f"{name} holds parts of {kind} table, which may include rows that were deleted; "
                "export the table to Parquet or CSV with the program that wrote it"
            )
