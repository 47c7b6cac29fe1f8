"""Writing to the path that a user gave for the output: never over an input, and in the format that its name says."""

import contextlib
import datetime
import io
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.disk import write_atomically, writing
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.archives import PACKED, pack
from tdgbench.reading.files import JSON, OTHER_FORMATS, PARQUET
from tdgbench.reports.render.csv_files import csv_bytes

STANDARD_OUTPUT = Path("-")
_UNWRITTEN_FORMATS = (*OTHER_FORMATS, ".xlsm", ".zst")
_SHEET_ROWS = 1_048_575
_CELL_LENGTH = 32_767
_TYPES_THAT_JSON_LACKS = ("bytes", "period", "interval")
# A workbook spells what XML cannot hold as _x000B_, and so must escape text that looks like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def require_other_file(out: Path, inputs: Iterable[object]) -> None:
    """Refuse an output that would change one of the inputs, or that cannot be written. Call it before any work."""
    if out == STANDARD_OUTPUT:
        return
    if out.is_dir():
        raise TdgError(f"{out} is a folder; {option('out')} names the file to write")
    if Path(os.path.realpath(out)).is_symlink():
        raise TdgError(f"cannot write {out}: it is a link that leads back to itself")
    _require_no_input(out, inputs)
    _require_writable(out)


def _require_no_input(out: Path, inputs: Iterable[object]) -> None:
    paths = [Path(source) for source in inputs if isinstance(source, str | Path) and Path(source).exists()]
    may_be_imported = out.suffix == ".py"  # by a plug-in
    if out.is_file() and (may_be_imported or any(out.samefile(path) for path in paths)):
        raise TdgError(f"writing {out} would overwrite the input; choose another {option('out')}")
    for path in paths:
        if path.is_dir() and out.resolve().is_relative_to(path.resolve()):
            raise TdgError(f"writing {out} would change the input, the folder {path}; choose another {option('out')}")


def _require_writable(out: Path) -> None:
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise TdgError(f"cannot write {out}: {folder} is not a folder")
    if is_stream(out):
        if not os.access(out, os.W_OK):
            raise TdgError(f"cannot write {out}: permission denied")
        return
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise TdgError(f"cannot write {out}: no file can be made in {folder} ({error.strerror})") from None


def is_stream(out: Path) -> bool:
    """Return whether a path is a pipe or a device, or stands for an open file as /dev/stdout does."""
    return out.exists() and (not out.is_file() or out.absolute().parent in (Path("/dev"), Path("/dev/fd")))


def write_output(out: Path, content: bytes) -> None:
    """Write to standard output, a pipe or a device, or replace a file whole or not at all. A link is followed."""
    with writing(out):
        if out == STANDARD_OUTPUT:
            _print(content)
        elif is_stream(out):
            with out.open("ab") as stream:
                stream.write(content)
        elif out.exists():
            mode = out.stat().st_mode
            write_atomically(out.resolve(), content)
            out.chmod(mode)
        else:
            write_atomically(out.resolve(), content)


def _print(content: bytes) -> None:
    if not hasattr(sys.stdout, "buffer"):  # as in a notebook
        sys.stdout.write(content.decode(errors="replace"))
        return
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.flush()


def format_of(out: Path) -> str:
    """Return the last suffix that is not a packing's, such as .csv of p.csv.gz. Refuse a format that is not written."""
    suffixes = [suffix.lower() for suffix in out.suffixes]
    format_suffix = next((suffix for suffix in reversed(suffixes) if suffix not in PACKED), "")
    for suffix in (format_suffix, out.suffix.lower()):
        if suffix in _UNWRITTEN_FORMATS:
            raise TdgError(f"{out}: {suffix} files are not written; name a .csv, .tsv, .jsonl, .parquet or .xlsx file")
    return format_suffix


def write_table(out: Path, frame: pd.DataFrame, spelt: Mapping[str, pd.Series] | None = None) -> None:
    """Write a frame in the format that the path's name says.

    `spelt` has the text that columns of numbers were read from, which CSV and TSV get in their place.
    """
    suffix = format_of(out)
    if suffix in PARQUET:
        content = _parquet_bytes(frame)
    elif suffix == ".xlsx":
        content = _workbook_bytes(out, frame)
    elif suffix in JSON:
        content = _json_bytes(frame, in_lines=suffix != ".json")
    else:
        delimiter = "\t" if suffix in (".tsv", ".tab") else ","
        content = csv_bytes(_rows_of(frame.assign(**(spelt or {}))), delimiter)
    write_output(out, pack(out.name, content))


def _rows_of(frame: pd.DataFrame) -> list[Iterable[object]]:
    """Return the header and the rows, with None for an empty cell."""
    return [frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()]


def _parquet_bytes(frame: pd.DataFrame) -> bytes:
    """Return a Parquet file. Each of its columns has one type, so one of mixed types becomes text."""
    mixed = [name for name, cells in frame.items() if pd.api.types.infer_dtype(cells).startswith("mixed")]
    return frame.astype(dict.fromkeys(mixed, "string")).to_parquet(index=False)


def _json_bytes(frame: pd.DataFrame, in_lines: bool) -> bytes:
    """Return JSON with an object for each row. Values of a type that JSON lacks become text."""
    as_text = {}
    for name, cells in frame.items():
        if pd.api.types.infer_dtype(cells) in _TYPES_THAT_JSON_LACKS:
            as_text[str(name)] = cells.map(str, na_action="ignore")
    text = frame.assign(**as_text).to_json(orient="records", lines=in_lines, date_format="iso", double_precision=15)
    return text.encode()


def _workbook_bytes(out: Path, frame: pd.DataFrame) -> bytes:
    import openpyxl

    if len(frame) > _SHEET_ROWS:
        raise TdgError(f"{out}: a sheet holds {_SHEET_ROWS:,} rows, not {len(frame):,}; name a .csv or .parquet file")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")
    buffer = io.BytesIO()
    with writing(Path(tempfile.gettempdir())):  # openpyxl builds the sheet there
        with contextlib.closing(sheet):
            for row in _rows_of(frame):
                sheet.append([value if _fits_a_cell(value) else _text_cell(out, sheet, value) for value in row])
        book.save(buffer)
    return buffer.getvalue()


def _fits_a_cell(value: object) -> bool:
    """Return whether a sheet can hold a value that is not text.

    Its whole numbers have 15 digits, and its times start in 1900 and have no zone.
    """
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return getattr(value, "year", 1900) >= 1900 and not getattr(value, "tzinfo", None)
    if isinstance(value, int | np.integer | Decimal):
        return bool(-(10**15) < value < 10**15)
    if isinstance(value, float | np.floating | np.bool_):
        return bool(np.isfinite(value))
    return value is None


def _text_cell(out: Path, sheet: Any, value: object) -> Any:
    """Return a cell that stays text in a spreadsheet, even if it holds =A1 or #N/A."""
    from openpyxl.cell import WriteOnlyCell

    text = _UNWRITABLE.sub(lambda character: f"_x{ord(character[0]):04X}_", str(value))
    if len(text) > _CELL_LENGTH:
        raise TdgError(f"{out}: a cell holds {_CELL_LENGTH:,} characters, not {len(text):,}; name a .csv file")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell
