"""Reading CSV, TSV and other delimited text as a grid of cells."""

import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tdgbench.errors import TdgError
from tdgbench.reading.cells import TEXT
from tdgbench.reading.grids import HEAD_ROWS, Grid, count_names, grid_of_cells, grid_of_records
from tdgbench.reading.limits import LIMITS, require_size

_DELIMITERS = ("", "\t", ";", "|", ",")  # a table of one column has none


def read_delimited(name: str, content: bytes, wanted: Sequence[str]) -> Grid:
    """Return the cells of a file's UTF-8 text. `wanted` names of columns help to tell its delimiter."""
    with _cells_of_any_length():
        delimiter = guess_delimiter(content, wanted)
        head = grid_of_records(name, islice(_records(name, content, delimiter), HEAD_ROWS), delimiter, TEXT)
        line_count = _count_lines(content)
        require_size(name, line_count - HEAD_ROWS, head.cells.shape[1])
        if line_count > HEAD_ROWS and _suits_arrow(content, head):
            grid = _read_with_arrow(content, head, line_count)
            if grid is not None:
                return grid
        return grid_of_records(name, _records(name, content, delimiter), delimiter, TEXT)


@contextlib.contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """Lift the `csv` module's limit of 131,072 characters a cell, which the whole process shares, for a while."""
    earlier_limit = csv.field_size_limit(LIMITS["bytes"])
    try:
        yield
    finally:
        csv.field_size_limit(earlier_limit)


def guess_delimiter(content: bytes, wanted: Sequence[str]) -> str:
    """Return the delimiter that sets most of the wanted names apart, and then gives most rows one length."""
    lines = content[:100_000].decode(errors="ignore").splitlines(keepends=True)[:HEAD_ROWS]

    def merit(delimiter: str) -> tuple[int, int]:
        rows = list(csv.reader(lines, delimiter=delimiter or "\0", skipinitialspace=True))
        if not delimiter:
            return max(count_names(rows, wanted), default=0), 0
        rows = [row for row in rows if len(row) > 1]
        rows_by_length = Counter(len(row) for row in rows)
        return max(count_names(rows, wanted), default=0), max(rows_by_length.values(), default=0)

    return max(_DELIMITERS, key=merit)


def _count_lines(content: bytes) -> int:
    line_ends = content.count(b"\n") or content.count(b"\r")
    return line_ends if content.endswith((b"\n", b"\r")) else line_ends + 1


def _records(name: str, content: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record after the number of the line on which it starts."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    is_padded = _has_padded_quotes(content, delimiter)
    reader = csv.reader(lines, delimiter=delimiter or "\0", skipinitialspace=is_padded, strict=True)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise TdgError(f"{name}, row {line}: {error}; look for a quotation mark that is out of place") from None


def _has_padded_quotes(content: bytes, delimiter: str) -> bool:
    """Return whether a space stands before an opening quote. In other files, a cell's first space is part of it."""
    if b'"' not in content:
        return False
    cell_ends = re.escape(f"{delimiter}\r\n")
    padded_quote = f' "(?<![^{cell_ends} ] ")(?!"[^{cell_ends}])'
    return re.search(padded_quote.encode(), content) is not None


def _suits_arrow(content: bytes, head: Grid) -> bool:
    """Return whether Arrow's much faster reader may be tried.

    It needs rows of one length, quotes that come in pairs, and no space between a delimiter and a quote.
    """
    if not head.delimiter or head.lengths.nunique() != 1:
        return False
    if head.lengths.iloc[0] > 2 * head.cells.shape[1]:  # most columns are empty, and would only take memory
        return False
    end = content.rfind(b'"') + 1  # often only the header has quotes
    space_before_quote = content.find(b' "', 0, end) >= 0
    space_after_delimiter = content.find(f"{head.delimiter} ".encode(), 0, end) >= 0
    if space_before_quote and space_after_delimiter:
        return False
    return content.count(b'"', 0, end) % 2 == 0


def _read_with_arrow(content: bytes, head: Grid, line_count: int) -> Grid | None:
    """Return the cells of a file in which each line is one row of one length, and None for any other file."""
    names = [str(place) for place in range(head.lengths.iloc[0])]
    types = dict.fromkeys(names, pa.large_string())
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=2**22, column_names=names),
            pyarrow.csv.ParseOptions(delimiter=head.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
            memory_pool=pa.system_memory_pool(),  # Arrow's own pool is slower to claim this much memory
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != line_count:
        return None
    rows = pd.RangeIndex(1, line_count + 1)
    written = pd.DataFrame({place: pd.Series(text, rows, TEXT) for place, text in enumerate(table.columns)})
    return grid_of_cells(head.name, written, pd.Series(len(names), rows), head.delimiter)
