"""Run records on disk: FOLDER/records/DATASET/METHOD/tTARGET-sSEED.json, with its arrays in a .npz beside it."""

import dataclasses
import hashlib
import io
import json
import math
import typing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.core.stages import Arrays
from tdgbench.errors import TdgError
from tdgbench.storage import require_known_format, write_atomically, write_json

FORMAT = 1
ORACLE_FOLDER = "oracle"  # below the folder of the runs that the oracles are paired with


class DamagedRecord(TdgError):
    pass


@dataclass(frozen=True)
class Record:
    """One run of one method on one split with one seed. docs/formats.md describes the fields."""

    method: str
    dataset: str
    protocol: str
    target: int
    seed: int
    status: str  # "ok", "failed" or "skipped"
    metric: str  # "error_pct" or "mae"
    value: float | None = None
    seconds: float | None = None  # what the run costs alone, cached stages included
    cpu_seconds: float | None = None
    stage_seconds: dict = field(default_factory=dict)  # processor seconds of each cached stage
    reason: str = ""  # for a failure or a skip
    data_missing: bool = False  # skipped for want of data, not because the method does not apply
    traceback: str = ""
    settings: dict = field(default_factory=dict)
    trials: int = 0  # of the search that chose the settings; 0 for defaults
    validated_on: int | None = None  # the domain that this search scored
    overrides: list = field(default_factory=list)  # settings given by hand
    chosen_readout: dict = field(default_factory=dict)  # in a search trial: the best values that needed no refit
    target_time: float | None = None
    horizon: int = 1  # domains from the last source to the target
    oracle: bool = False  # it saw part of the target's labels, so it is no method's result
    method_label: str = ""
    method_group: str = "own"
    method_order: int = 0
    dataset_label: str = ""
    dataset_order: int = 0
    unit: str = ""
    device: str = "cpu"
    key: str = ""
    code: str = ""
    data_checksum: str = ""
    arrays_sha256: str = ""
    libraries: dict = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def path(self, folder: Path) -> Path:
        return folder / "records" / self.dataset / self.method / f"t{self.target}-s{self.seed}.json"


_TYPES = typing.get_type_hints(Record)


def write_record(folder: Path, record: Record, arrays: Arrays | None = None) -> Record:
    """Store a record in place of any earlier one. The arrays go first, so the record never names what is absent."""
    path = record.path(folder)
    if arrays:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
        record = dataclasses.replace(record, arrays_sha256=hashlib.sha256(buffer.getvalue()).hexdigest())
        write_atomically(path.with_suffix(".npz"), buffer.getvalue())
    write_json(path, {"format": FORMAT, **dataclasses.asdict(record)})
    if not record.arrays_sha256:
        path.with_suffix(".npz").unlink(missing_ok=True)
    return record


def read_record(path: Path) -> Record:
    try:
        stored: Any = json.loads(path.read_bytes())
        require_known_format(path, stored.pop("format"), FORMAT)
        record = Record(**stored)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise DamagedRecord(f"{path} is damaged ({type(error).__name__}: {error})") from None
    if fault := _fault(record, path):
        raise DamagedRecord(f"{path} is damaged ({fault})")
    return record


def read_records(folder: Path) -> tuple[list[Record], list[str]]:
    """A folder's sound records in table order, and a message for each damaged one."""
    records, damaged = [], []
    for path in sorted(folder.glob("records/*/*/[!.]*.json")):
        try:
            records.append(read_record(path))
        except DamagedRecord as error:
            damaged.append(str(error))
    records.sort(key=lambda r: (r.method_order, r.method, r.dataset_order, r.dataset, r.target, r.seed))
    return records, damaged


def read_arrays(folder: Path, record: Record) -> Arrays:
    """The arrays beside a record: `losses`, one for each test row, and any for pictures."""
    if not record.arrays_sha256:
        return {}
    with np.load(record.path(folder).with_suffix(".npz")) as stored:
        return dict(stored)


def sub_folder_name(protocol: str, horizon: int) -> str:
    return protocol if horizon == 1 else f"{protocol}-h{horizon}"


def protocol_folder(out: Path, protocol: str, horizon: int) -> Path:
    """Where a protocol's records go: `out`, or a sub-folder if `out` holds those of another protocol or horizon."""
    below = out / sub_folder_name(protocol, horizon)
    if not (below / "records").is_dir():
        records, _ = read_records(out)
        if all((record.protocol, record.horizon) == (protocol, horizon) for record in records):
            return out
    return below


def _fault(record: Record, path: Path) -> str | None:
    for name, kind in _TYPES.items():
        value = getattr(record, name)
        if not isinstance(value, kind) and not (type(value) is int and isinstance(0.0, kind)):
            return f"{name} is {value!r}"
    if record.status not in ("ok", "failed", "skipped"):
        return f"status is {record.status!r}"
    if record.ok and (record.value is None or not math.isfinite(record.value)):
        return "it holds no score"
    if record.path(Path()).parts[1:] != path.parts[-3:]:
        return "its name is that of another run"
    arrays = path.with_suffix(".npz")
    if record.arrays_sha256 and not (
        arrays.is_file() and hashlib.sha256(arrays.read_bytes()).hexdigest() == record.arrays_sha256
    ):
        return f"{arrays.name} beside it is missing or changed"
    return None
