"""What everything on disk shares: atomic writes, canonical hashes, format versions and the cache's place."""

import dataclasses
import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from tdgbench.errors import TdgError


def cache_folder() -> Path:
    return Path(os.environ.get("TDGBENCH_CACHE") or platformdirs.user_cache_dir("tdgbench")).expanduser()


def write_atomically(path: Path, content: bytes) -> None:
    """A reader, or a process killed half-way, sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, (json.dumps(value, indent=1, default=repr) + "\n").encode())


def require_known_format(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise TdgError(f"{path} has format {found}, but this tdgbench reads up to format {newest}; upgrade tdgbench")


def digest(*values: object) -> str:
    """A hash of nested JSON values, dataclasses and arrays that is the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=_canonical).encode()).hexdigest()[:24]


def _canonical(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return [str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, np.generic):
        return value.item()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return getattr(value, "__qualname__", None) or repr(value)  # a function's repr holds its address
