"""Writing to the path that a user gave for the output: never over an input, and in the format that its name says."""

import contextlib
import datetime
import io
import os
import re
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench.disk import write_atomically, writing
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.files import COMPRESSORS, OTHER_FORMATS, PACKED
from tdgbench.reports.render.csv_files import csv_bytes

STANDARD_OUTPUT = Path("-")
SHEET_ROWS, CELL_LENGTH = 1_048_575, 32_767
_NOT_JSON = ("bytes", "period", "interval")
# A workbook spells what XML cannot hold as _x000B_, and so must escape text that looks like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def require_other_file(out: Path, inputs: Iterable[object]) -> None:
    """Checked before any work is done. A Python file may be one that a plug-in imports."""
    if out == STANDARD_OUTPUT:
        return
    if out.is_dir():
        raise TdgError(f"{out} is a folder; {option('out')} names the file to write")
    if Path(os.path.realpath(out)).is_symlink():
        raise TdgError(f"cannot write {out}: it is a link that leads back to itself")
    paths = [Path(source) for source in inputs if isinstance(source, str | Path) and Path(source).exists()]
    if out.is_file() and (out.suffix == ".py" or any(map(out.samefile, paths))):
        raise TdgError(f"writing {out} would overwrite the input; choose another {option('out')}")
    if folders := [path for path in paths if path.is_dir() and out.resolve().is_relative_to(path.resolve())]:
        raise TdgError(f"writing {out} would change the input, the folder {folders[0]}; choose another {option('out')}")
    if not (above := next(folder for folder in out.resolve().parents if folder.exists())).is_dir():
        raise TdgError(f"cannot write {out}: {above} is not a folder")
    try:
        if not _is_stream(out):
            tempfile.TemporaryFile(dir=above).close()
    except OSError as error:
        raise TdgError(f"cannot write {out}: no file can be made in {above} ({error.strerror})") from None
    if _is_stream(out) and not os.access(out, os.W_OK):
        raise TdgError(f"cannot write {out}: permission denied")


def _is_stream(out: Path) -> bool:
    return out.exists() and (not out.is_file() or out.absolute().parent in (Path("/dev"), Path("/dev/fd")))


def write_output(out: Path, content: bytes) -> None:
    """A file is replaced whole or not at all; a link leads to it; a pipe or a device is written to."""
    with writing(out):
        if out == STANDARD_OUTPUT and not hasattr(sys.stdout, "buffer"):  # as in a notebook
            sys.stdout.write(content.decode(errors="replace"))
        elif out == STANDARD_OUTPUT:
            sys.stdout.flush()
            sys.stdout.buffer.write(content)
            sys.stdout.flush()
        elif _is_stream(out):
            with out.open("ab") as stream:
                stream.write(content)
        else:
            mode = out.stat().st_mode if out.exists() else None
            write_atomically(out.resolve(), content)
            if mode is not None:
                out.chmod(mode)


def format_of(out: Path) -> str:
    """The suffix that says the format, less any that says how to pack it."""
    suffixes = [suffix.lower() for suffix in out.suffixes]
    last = next((suffix for suffix in reversed(suffixes) if suffix not in PACKED), "")
    if refused := {last, *suffixes[-1:]} & {*OTHER_FORMATS, ".xlsm", ".zst"}:
        raise TdgError(
            f"{out}: {min(refused)} files are not written; name a .csv, .tsv, .jsonl, .parquet or .xlsx file"
        )
    return last


def write_table(out: Path, frame: pd.DataFrame, spelt: Mapping[str, pd.Series] | None = None) -> None:
    """`spelt` has the text that columns of numbers were read from, which CSV and TSV get in their place."""
    suffix, buffer = format_of(out), io.BytesIO()
    if suffix in (".parquet", ".pq"):
        mixed = [name for name, cells in frame.items() if pd.api.types.infer_dtype(cells).startswith("mixed")]
        frame.astype(dict.fromkeys(mixed, "string")).to_parquet(buffer, index=False)
    elif suffix == ".xlsx":
        if len(frame) > SHEET_ROWS:
            raise TdgError(
                f"{out}: a sheet holds {SHEET_ROWS:,} rows, not {len(frame):,}; name a .csv or .parquet file"
            )
        _write_workbook(out, buffer, _rows(frame))
    elif suffix in (".jsonl", ".ndjson", ".json"):
        odd = [name for name, cells in frame.items() if pd.api.types.infer_dtype(cells) in _NOT_JSON]
        frame = frame.assign(**{str(name): frame[name].map(str, na_action="ignore") for name in odd})
        frame.to_json(buffer, orient="records", lines=suffix != ".json", date_format="iso", double_precision=15)
    else:
        buffer.write(csv_bytes(_rows(frame.assign(**spelt or {})), "\t" if suffix in (".tsv", ".tab") else ","))
    write_output(out, _packed(out.name, buffer) if out.suffix.lower() in PACKED else buffer.getvalue())


def _rows(frame: pd.DataFrame) -> list[Iterable[object]]:
    return [frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()]


def _write_workbook(out: Path, buffer: io.BytesIO, rows: Iterable[Iterable[object]]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def kept(value: object) -> object:
        """Text stays text, even =A1 or #N/A."""
        if _fits_a_cell(value):
            return value
        text = _UNWRITABLE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", str(value))
        if len(text) > CELL_LENGTH:
            raise TdgError(f"{out}: a cell holds {CELL_LENGTH:,} characters, not {len(text):,}; name a .csv file")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    with writing(Path(tempfile.gettempdir())):  # where openpyxl builds the sheet
        with contextlib.closing(sheet):
            for row in rows:
                sheet.append(list(map(kept, row)))
        book.save(buffer)


def _fits_a_cell(value: object) -> bool:
    """A sheet's whole numbers have 15 digits, and its times start in 1900 and have no zone."""
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return getattr(value, "year", 1900) >= 1900 and not getattr(value, "tzinfo", None)
    if isinstance(value, int | np.integer | Decimal):
        return bool(-(10**15) < value < 10**15)
    return value is None or (isinstance(value, float | np.floating | np.bool_) and bool(np.isfinite(value)))


def _packed(name: str, buffer: io.BytesIO) -> bytes:
    """As the last suffix of `name` says. An archive holds one file, named without that suffix."""
    inner, packing, content = Path(name).stem, Path(name).suffix.lower(), buffer.getvalue()
    archive = io.BytesIO()
    if packing == ".zip":
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
            zipped.writestr(inner, content)
    elif packing == ".tar":
        member = tarfile.TarInfo(inner)
        member.size = len(content)
        with tarfile.open(fileobj=archive, mode="w") as tarred:
            tarred.addfile(member, io.BytesIO(content))
    else:
        return COMPRESSORS[packing].compress(_packed(inner, buffer) if inner.lower().endswith(".tar") else content)
    return archive.getvalue()
