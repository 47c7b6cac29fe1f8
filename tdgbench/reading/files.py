"""From a file to a `RawTable`: unpacking it, telling its format, and reading text."""

import bz2
import contextlib
import csv
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tdgbench.errors import TdgError
from tdgbench.reading.cells import TEXT
from tdgbench.reading.encodings import as_utf8
from tdgbench.reading.frames import as_pandas, from_frame, read_parquet
from tdgbench.reading.headers import HEAD_ROWS, Grid, grid_of, names_in, table_in
from tdgbench.reading.limits import LIMITS, readable_as, require_bytes, require_size
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.workbooks import from_workbook
from tdgbench.wording import counted

Source: TypeAlias = str | Path | pd.DataFrame | Any  # or a frame that Arrow can take, or one row
COMPRESSORS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
PACKED = (*COMPRESSORS, ".zip", ".tar", ".zst")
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
    """`wanted` names pick the header out from titles, and its sheet from others. `unused` columns may stay unread."""
    if isinstance(source, str | Path):
        table = _from_file(Path(source), wanted, encoding, keeps_every_row, unused)
    else:
        table = from_frame("the table", as_pandas(source), wanted, keeps_every_row)
    if not len(table.cells):
        raise TdgError(f"{table.name} has column names but no rows of data")
    return table


def _from_file(
    path: Path, wanted: Sequence[str], encoding: str, keeps_every_row: bool, unused: Callable[[str], bool]
) -> RawTable:
    name = path.name or str(path)
    if not path.exists():
        raise TdgError(f"there is no file {path}")
    if path.is_dir():
        return from_frame(name, read_parquet(name, path, unused), wanted, keeps_every_row)
    suffix, content = _unpacked(path)
    if content.startswith(b"PAR1\x15") or suffix in (".parquet", ".pq"):
        return from_frame(name, read_parquet(name, content, unused), wanted, keeps_every_row)
    if suffix in OTHER_FORMATS:
        raise TdgError(f"{name}: {suffix} files are not read; save the table as CSV, TSV, Parquet or xlsx")
    if content.startswith(b"PK\x03\x04") or suffix in (".xlsx", ".xlsm"):
        return from_workbook(name, content, wanted, keeps_every_row)
    content, doubts = as_utf8(name, content, encoding)
    if content.startswith(b'{"') or suffix in (".jsonl", ".ndjson", ".json"):
        table = from_frame(name, _json_lines(name, content), wanted, keeps_every_row)
    else:
        table = table_in(_delimited(name, content, wanted), wanted, keeps_every_row)
    for doubt in doubts:
        table.warn("guessed-encoding", doubt)
    return table


def _unpacked(path: Path) -> tuple[str, bytes]:
    """The suffix and the bytes of a file, or of the one packed in it."""
    require_bytes(path.name, path.stat().st_size)
    packing = path.suffix.lower()
    inner = path.stem if packing in PACKED else path.name
    with readable_as(path.name, f"{path.suffix} file".strip()), contextlib.ExitStack() as opened:
        stream: Any
        if packing == ".zip":
            zipped = opened.enter_context(zipfile.ZipFile(path))
            stream = zipped.open(inner := _only_member(path, zipped.namelist()))
        elif ".tar" in (packing, Path(inner).suffix.lower()):
            tarred = opened.enter_context(tarfile.open(path))
            stream = tarred.extractfile(inner := _only_member(path, [m.name for m in tarred if m.isfile()]))
        elif packing == ".zst":
            stream = pa.input_stream(path, "zstd")
        else:
            stream = COMPRESSORS.get(packing, io).open(path, "rb")
        content = opened.enter_context(stream).read(LIMITS["bytes"] + 1)
    require_bytes(path.name, len(content))
    return Path(inner).suffix.lower(), content


def _only_member(archive: Path, names: list[str]) -> str:
    members = [name for name in names if not re.search(r"/$|(^|/)(\.[^/]|__MACOSX)", name)]
    if len(members) != 1:
        raise TdgError(f"{archive.name} holds {counted(len(members), 'file')}; unpack it, and name the table")
    return members[0]


def _json_lines(name: str, content: bytes) -> pd.DataFrame:
    """Cells keep their JSON types, which pandas and Arrow would guess over: offsets, long whole numbers, "01"."""
    with readable_as(name, "JSON Lines file, with one object on each line"):
        require_size(name, content.count(b"\n"), len(json.loads(io.BytesIO(content.lstrip()).readline()).keys()))
        rows = [{**json.loads(line)} for line in io.BytesIO(content) if line.strip()]
    require_size(name, len(rows), len(set().union(*rows)))
    return pd.DataFrame(rows, dtype=object)


def _delimited(name: str, content: bytes, wanted: Sequence[str]) -> Grid:
    delimiter = _delimiter(content[:100_000].decode(errors="ignore").splitlines(keepends=True)[:HEAD_ROWS], wanted)
    head = grid_of(name, islice(_records(name, content, delimiter), HEAD_ROWS), delimiter, TEXT)
    lines = (content.count(b"\n") or content.count(b"\r")) + (not content.endswith((b"\n", b"\r")))
    require_size(name, lines - HEAD_ROWS, head.cells.shape[1])
    in_bulk = _even_rows(content, head, lines) if lines > HEAD_ROWS else None
    return in_bulk or grid_of(name, _records(name, content, delimiter), delimiter, TEXT)


def _delimiter(sample: list[str], wanted: Sequence[str]) -> str:
    """The one that sets most of the wanted names apart, and then gives most rows one length; "" for one column."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = list(csv.reader(sample, delimiter=delimiter or "\0", skipinitialspace=True))
        lengths = Counter(len(row) for row in rows if len(row) > 1)
        named = names_in((row for row in rows if len(row) > 1 or not delimiter), wanted)
        return max(named, default=0), max(lengths.values(), default=0)

    return max(("", "\t", ";", "|", ","), key=merit)


def _even_rows(content: bytes, head: Grid, lines: int) -> Grid | None:
    """Arrow reads in bulk, but only a file whose every line is one row of one length, with no space before a quote."""
    quoted = content.rfind(b'"') + 1  # often the header alone
    spaced = all(content.find(sign.encode(), 0, quoted) >= 0 for sign in (' "', f"{head.delimiter} "))
    uneven = head.lengths.nunique() != 1 or head.lengths.iloc[0] > 2 * head.cells.shape[1]
    if uneven or spaced or not head.delimiter or content.count(b'"', 0, quoted) % 2:
        return None
    types = {str(place): pa.large_string() for place in range(head.lengths.iloc[0])}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=2**22, column_names=list(types)),
            pyarrow.csv.ParseOptions(delimiter=head.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != lines:
        return None
    rows = pd.RangeIndex(1, lines + 1)
    written = pd.DataFrame({place: pd.Series(text, rows, TEXT) for place, text in enumerate(table.columns)})
    return Grid.of(head.name, written, pd.Series(len(types), rows), head.delimiter)


def _records(name: str, content: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts. A table of one column has no delimiter."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    ends = re.escape(f"{delimiter}\r\n")  # a space before an opening quote is padding; any other is part of its cell
    padded = b' "' in content and re.search(f' "(?<![^{ends} ] ")(?!"[^{ends}])'.encode(), content)
    reader = csv.reader(lines, delimiter=delimiter or "\0", skipinitialspace=bool(padded), strict=True)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise TdgError(f"{name}, row {line}: {error}; look for a quotation mark that is out of place") from None
