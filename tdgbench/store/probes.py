"""What `status` has found out, kept in the user's cache so that no probe is paid for twice.

Each entry is named by a hash of all that decides it, so none can go out of date, and any may be deleted.
"""

import contextlib
import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tdgbench.disk import cache_folder, write_json
from tdgbench.errors import TdgError
from tdgbench.hashing import digest
from tdgbench.store.records import Record, as_json, from_json


@dataclass(frozen=True)
class Received:
    """What today's feature steps make of one run's data."""

    inputs: str  # A hash of the numbers.
    description: str  # A hash of all else that the method is told.
    data_checksum: str
    target_time: float


def recall_received(harness: str) -> dict[str, Received]:
    """Return what is known of the runs whose data is prepared by `harness`, by the name of each preparation."""
    try:
        return msgspec.json.decode(_path("received", harness).read_bytes(), type=dict[str, Received])
    except (OSError, msgspec.MsgspecError):
        return {}


def remember_received(harness: str, found: Mapping[str, Received]) -> None:
    known = recall_received(harness) | dict(found)
    _remember(_path("received", harness), {name: dataclasses.asdict(entry) for name, entry in known.items()})


def recall_probe(fit_key: str, processor: str) -> Record | None:
    """Return the record of an earlier probe whose fit received the same, on this kind of processor."""
    path = _path("results", digest(fit_key, processor))
    try:
        return from_json(json.loads(path.read_bytes()), path)
    except (OSError, ValueError, TdgError):
        return None


def remember_probe(fit_key: str, processor: str, record: Record) -> None:
    _remember(_path("results", digest(fit_key, processor)), as_json(record))


def _path(kind: str, name: str) -> Path:
    return cache_folder() / "probes" / kind / f"{name}.json"


def _remember(path: Path, content: object) -> None:
    with contextlib.suppress(OSError):  # A full or read-only cache costs only time.
        write_json(path, content)
