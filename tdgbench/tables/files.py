"""From a file or a DataFrame to a `RawTable`."""

import csv
import dataclasses
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.tables.cells import Conventions, RawTable, key_of, tidy, tidy_column
from tdgbench.tables.layout import Grid, distinct_names, table_in
from tdgbench.tables.limits import LIMITS, require_size, require_within
from tdgbench.wording import some

Source: TypeAlias = str | Path | pd.DataFrame
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 60_000
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".gz", ".bz2", ".xz", ".pkl")


def read_table(source: Source, wanted: Sequence[str], conventions: Conventions) -> RawTable:
    """`wanted` holds names that the header should have; they pick it out from titles, and its sheet from others."""
    if isinstance(source, pd.DataFrame):
        table = _from_frame("the table", source, wanted)
    elif isinstance(source, str | Path):
        table = _from_file(Path(source), wanted)
    else:
        raise TdgError(f"a table is a file's path or a pandas DataFrame, not {type(source).__name__}")
    if not len(table.cells):
        raise TdgError(f"{table.name} has column names but no rows of data")
    return dataclasses.replace(table, conventions=conventions)


def require_other_file(out: Path, *inputs: object) -> None:
    """Checked before any work is done."""
    if out.is_dir():
        raise TdgError(f"{out} is a folder; --out names the file to write")
    for source in inputs:
        if isinstance(source, str | Path) and out.exists() and Path(source).exists() and out.samefile(source):
            raise TdgError(f"writing {out} would overwrite the input; choose another --out")


def _from_file(path: Path, wanted: Sequence[str]) -> RawTable:
    if not path.is_file():
        raise TdgError(f"{path} is not a file" if path.exists() else f"there is no file {path}")
    require_within("bytes", path.stat().st_size, path.name, "keep fewer rows or columns")
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise TdgError(f"{path.name}: {suffix} files are not read; save the table as CSV, TSV, Parquet or xlsx")
    if suffix in (".parquet", ".pq"):
        return _from_frame(path.name, _parquet(path), wanted)
    if suffix in (".xlsx", ".xlsm"):
        return _from_workbook(path, wanted)
    return table_in(_text(path), wanted)


def _from_frame(name: str, frame: pd.DataFrame, wanted: Sequence[str]) -> RawTable:
    require_size(name, *frame.shape)
    asked = {key_of(word) for word in wanted} - {key_of(column) for column in frame.columns}
    columns = [(tidy(str(heading)), frame.iloc[:, position]) for position, heading in enumerate(frame.columns)]
    for level, heading in enumerate(frame.index.names):
        if key_of(heading or "index") in asked:
            columns.append((str(heading or "index"), frame.index.get_level_values(level).to_series()))
    names, unnamed, remarks = distinct_names([heading for heading, _ in columns])
    rows = pd.RangeIndex(1, len(frame) + 1)
    cells = {name: tidy_column(column.set_axis(rows)) for name, (_, column) in zip(names, columns, strict=True)}
    categories = tuple(name for name, (_, column) in zip(names, columns, strict=True) if column.dtype == "category")
    return RawTable(name, pd.DataFrame(cells, rows), unnamed=unnamed, categories=categories, warnings=remarks)


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            require_size(path.name, file.metadata.num_rows, len(file.schema_arrow))
            return file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise TdgError(f"{path.name} is not a readable Parquet file ({tidy(error)}); export it again") from None


def _from_workbook(path: Path, wanted: Sequence[str]) -> RawTable:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # it warns of styles that it skips
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs write wrong ones
            heads = [_grid(path.name, enumerate(islice(sheet.values, SAMPLE_LINES), 1)) for sheet in sheets]
            found = [(head.names_found(wanted), not head.cells.empty) for head in heads]
            chosen, *rivals = [sheet for sheet, score in zip(sheets, found, strict=True) if score == max(found)]
            grid = _grid(path.name, enumerate(chosen.values, 1))
    except TdgError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or cell layer, each in its own way
        raise TdgError(f"{path.name} is not a readable xlsx workbook ({tidy(error)}); save it again") from None
    table = table_in(grid, wanted)
    if rivals:
        others = some(repr(sheet.title) for sheet in rivals)
        table.warnings.append(f"only sheet {chosen.title!r} was read, though the same columns are in {others}")
    elif len(sheets) > 1:
        table.notes.append(f"read sheet {chosen.title!r}")
    return table


def _text(path: Path) -> Grid:
    import charset_normalizer
    import clevercsv

    content = path.read_bytes()
    require_size(path.name, content.count(b"\n") - SAMPLE_LINES, 1)
    # Its score for "messy" text is made for prose and misjudges digits and signs, so it is given nothing to score.
    decoded = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, threshold=10, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if decoded is None:
        raise TdgError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")
    text = str(decoded).replace("\0", "")  # fixed-width exports pad with it
    if not text.strip():
        raise TdgError(f"{path.name} is empty")
    sample = "\n".join(text[:SAMPLE_CHARACTERS].splitlines()[:SAMPLE_LINES])
    sample = re.sub(r'[^,;\t|"\n]{60,}', "text", sample)  # the sniffer's cost grows with the square of a cell's length
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise TdgError(f"{path.name}: cannot tell what separates the columns; save it as CSV with commas")
    delimiter = dialect.delimiter or ""
    return _grid(path.name, _records(path.name, text, delimiter), delimiter)


def _records(name: str, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts. A table of one column has no delimiter."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter or "\0", skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise TdgError(f"{name}, row {line}: {error}; look for a quotation mark that is out of place") from None


def _grid(name: str, records: Iterable[tuple[int, Sequence[Any]]], delimiter: str = "") -> Grid:
    rows, lengths, widest = [], {}, 0
    for number, record in records:
        end = len(record)
        while end and record[end - 1] in (None, ""):
            end -= 1
        if end:
            rows.append(record[:end])
            lengths[number] = len(record)
            widest = max(widest, end)
            if widest > LIMITS["columns"] or not len(rows) % 1000:
                require_size(name, len(rows) - SAMPLE_LINES, widest)
    index = pd.Index(list(lengths))
    columns = (tidy_column(pd.Series(column, index, object)) for column in zip_longest(*rows))
    cells = pd.DataFrame(dict(enumerate(columns))).dropna(how="all")
    return Grid(name, cells, pd.Series(lengths, dtype=int), delimiter)
