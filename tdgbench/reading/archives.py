"""Unpacking and packing a compressed file, or an archive that holds one table."""

import bz2
import contextlib
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa

from tdgbench.errors import TdgError
from tdgbench.reading.limits import LIMITS, readable_as, require_bytes
from tdgbench.wording import counted

_COMPRESSORS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
PACKED = (*_COMPRESSORS, ".zip", ".tar", ".zst")
_FOLDER_OR_HIDDEN = re.compile(r"/$|(^|/)(\.[^/]|__MACOSX)")


def unpack(path: Path) -> tuple[str, bytes]:
    """Return the suffix and the bytes of a file, or of the one file that is packed in it."""
    require_bytes(path.name, path.stat().st_size)
    packing = path.suffix.lower()
    inner_name = path.stem if packing in PACKED else path.name
    with readable_as(path.name, f"{path.suffix} file".strip()), contextlib.ExitStack() as opened:
        stream: Any
        if packing == ".zip":
            zipped = opened.enter_context(zipfile.ZipFile(path))
            inner_name = _only_member(path, zipped.namelist())
            stream = zipped.open(inner_name)
        elif packing == ".tar" or inner_name.lower().endswith(".tar"):
            tarred = opened.enter_context(tarfile.open(path))
            inner_name = _only_member(path, [member.name for member in tarred if member.isfile()])
            stream = tarred.extractfile(inner_name)
        elif packing == ".zst":
            stream = pa.input_stream(path, "zstd")
        elif packing in _COMPRESSORS:
            stream = _COMPRESSORS[packing].open(path, "rb")
        else:
            stream = path.open("rb")
        with stream:
            content = stream.read(LIMITS["bytes"] + 1)
    require_bytes(path.name, len(content))
    return Path(inner_name).suffix.lower(), content


def _only_member(archive: Path, names: list[str]) -> str:
    members = [name for name in names if not _FOLDER_OR_HIDDEN.search(name)]
    if len(members) != 1:
        raise TdgError(f"{archive.name} holds {counted(len(members), 'file')}; unpack it, and name the table")
    return members[0]


def pack(name: str, content: bytes) -> bytes:
    """Return the content packed as the last suffix of `name` says, or as it is if that suffix names no packing.

    An archive holds one file, whose name is `name` without that suffix.
    """
    inner_name = Path(name).stem
    packing = Path(name).suffix.lower()
    if packing in _COMPRESSORS:
        if inner_name.lower().endswith(".tar"):
            content = pack(inner_name, content)
        return _COMPRESSORS[packing].compress(content)
    archive = io.BytesIO()
    if packing == ".zip":
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
            zipped.writestr(inner_name, content)
        return archive.getvalue()
    if packing == ".tar":
        member = tarfile.TarInfo(inner_name)
        member.size = len(content)
        with tarfile.open(fileobj=archive, mode="w") as tarred:
            tarred.addfile(member, io.BytesIO(content))
        return archive.getvalue()
    return content
