"""Telling the format of a file or a frame, and reading it as a `RawTable`."""

import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.reading.archives import unpack
from tdgbench.reading.delimited import read_delimited
from tdgbench.reading.encodings import as_utf8
from tdgbench.reading.frames import as_pandas, from_frame
from tdgbench.reading.headers import table_in
from tdgbench.reading.limits import readable_as, require_size
from tdgbench.reading.parquet import read_parquet
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.workbooks import from_workbook

Source: TypeAlias = str | Path | pd.DataFrame | Any  # or a frame that Arrow can take, or one row
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".pkl", ".feather", ".arrow", ".7z", ".rar")


def read_table(
    source: Source,
    wanted: Sequence[str],
    *,
    encoding: str = "",
    sheets: Sequence[str] = (),
    keeps_every_row: bool = False,
    unused: Callable[[str], bool] = lambda name: False,
) -> RawTable:
    """Return the named columns of tidy cells that a file or a frame holds.

    Args:
        source: A path, a frame, or one row.
        wanted: Names of columns, which tell the header from the titles above it, and a workbook's sheets of data
            from its other sheets.
        encoding: The encoding of a text file that is not UTF-8 and has no byte-order mark.
        sheets: The only sheets to read from a workbook.
        keeps_every_row: Whether these are rows to predict. A last row is then kept unless it is plainly a total or
            a note, and the cells are also kept as they were written.
        unused: Tells the names of the columns that may be left unread.
    """
    if isinstance(source, str | Path):
        table = _from_path(Path(source), wanted, encoding, sheets, keeps_every_row, unused)
    else:
        table = from_frame("the table", as_pandas(source), wanted, keeps_every_row)
    if len(table.cells) == 0:
        raise TdgError(f"{table.name} has column names but no rows of data")
    return table


def _from_path(
    path: Path,
    wanted: Sequence[str],
    encoding: str,
    sheets: Sequence[str],
    keeps_every_row: bool,
    unused: Callable[[str], bool],
) -> RawTable:
    name = path.name or str(path)
    if not path.exists():
        raise TdgError(f"there is no file {path}")
    if path.is_dir():
        return from_frame(name, read_parquet(name, path, unused), wanted, keeps_every_row)

    suffix, content = unpack(path)
    if content.startswith(b"PAR1\x15") or suffix in PARQUET:
        return from_frame(name, read_parquet(name, content, unused), wanted, keeps_every_row)
    if suffix in OTHER_FORMATS:
        raise TdgError(f"{name}: {suffix} files are not read; save the table as CSV, TSV, Parquet or xlsx")
    if content.startswith(b"PK\x03\x04") or suffix in (".xlsx", ".xlsm"):
        return from_workbook(name, content, wanted, sheets, keeps_every_row)

    content, warning = as_utf8(name, content, encoding)
    if content.startswith(b'{"') or suffix in JSON:
        table = from_frame(name, _read_json_lines(name, content), wanted, keeps_every_row)
    else:
        table, _ = table_in(read_delimited(name, content, wanted), wanted, keeps_every_row)
    if warning:
        table.warn("guessed-encoding", warning)
    return table


def _read_json_lines(name: str, content: bytes) -> pd.DataFrame:
    """Return the rows of a JSON Lines file, with each cell in its JSON type.

    pandas and Arrow would guess other types, and so lose offsets, long whole numbers and the zero of "01".
    """
    with readable_as(name, "JSON Lines file, with one object on each line"):
        first_row = json.loads(io.BytesIO(content.lstrip()).readline())
        require_size(name, content.count(b"\n"), len(first_row.keys()))
        rows = [json.loads(line) for line in io.BytesIO(content) if line.strip()]
        names = {key for row in rows for key in row.keys()}  # noqa: SIM118 (it fails for a line that is no object)
    require_size(name, len(rows), len(names))
    return pd.DataFrame(rows, dtype=object)
