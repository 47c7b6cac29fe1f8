"""Atomic writes, the cache's place, and whether downloads may fill it."""

import json
import os
import uuid
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("TDGBENCH_CACHE") or platformdirs.user_cache_dir("tdgbench")).expanduser()


def is_offline() -> bool:
    return os.environ.get("TDGBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")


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
