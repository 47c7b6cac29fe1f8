"""A folder of results: where each record lies, and reading and writing them.

records/DATASET/METHOD/PROTOCOL-tTARGET-hHORIZON-sSEED.json    a record, with its arrays in a .npz beside it
records/GROUP.jsonl.gz                                        packed records, without predictions
labels/DATASET/tTARGET-CHECKSUM.npz                           a tested period's labels
names.json                                                    how tables show the methods and data sets
"""

import dataclasses
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tdgbench.core.protocols import FIXED
from tdgbench.core.stages import Arrays
from tdgbench.disk import write_atomically, write_json
from tdgbench.metrics import METRICS, Metric
from tdgbench.store import records as formats
from tdgbench.store.migrations import require_known_format
from tdgbench.store.records import NAME_FIELDS, DamagedRecord, Names, Record
from tdgbench.store.scores import with_scores

ORACLE_FOLDER = "oracle"  # below the folder of the runs that the oracles are paired with
NAMES = "names.json"
PACKED = ".jsonl.gz"
_NO_RESULTS = {".cache", "earlier", "records", "tuning"}  # No sub-folder of these holds a method's results.
_PLAIN = re.compile(r"\w[\w.+@=-]*")
_FILE_NAME = re.compile(r"([\w-]+)-t\d+-h(\d+)-s-?\d+\.json")


def read_records(folder: Path) -> tuple[list[Record], list[str]]:
    """A folder's sound records in table order, and a message for each damaged file."""
    found, damaged = {}, []
    try:
        names = _read_names(folder.resolve())
    except DamagedRecord as error:
        names, damaged = _no_names(), [str(error)]
    # Of two records of one run, the later in this order counts: packed, under an older name, current.
    loose = sorted(record_files(folder), key=lambda path: (bool(_FILE_NAME.fullmatch(path.name)), path))
    for path in [*packed_files(folder), *loose]:
        try:
            for record in read_packed(path) if path.name.endswith(PACKED) else [read_record(path)]:
                found[record.identity] = formats.renamed(record, names)
        except DamagedRecord as error:
            damaged.append(str(error))
    in_order = sorted(found.values(), key=lambda r: (r.method_order, r.method, r.dataset_order, *r.identity[1:]))
    return in_order, damaged


def result_folders(root: Path) -> list[Path]:
    """Return `root` and all its sub-folders that hold records, less those of searches and of what was set aside."""
    found = []
    for parent, names, _ in os.walk(root):
        if "records" in names:
            found.append(Path(parent))
        names[:] = sorted(set(names) - _NO_RESULTS)
    return found


def record_files(folder: Path) -> list[Path]:
    return list(folder.glob("records/*/*/[!.]*.json"))


def packed_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"records/[!.]*{PACKED}"))


def read_record(path: Path) -> Record:
    try:
        record = formats.from_json(json.loads(path.read_bytes()), path)
    except ValueError as error:
        raise formats.damaged(path, f"{type(error).__name__}: {error}") from None
    if path.parts[-3:] not in (place.parts[1:] for place in record.places(Path())):
        raise formats.damaged(path, "its name is that of another run")
    arrays = _verified_arrays(path, record)
    if arrays and not record.rows and (losses := dict(np.load(io.BytesIO(arrays))).get("losses")) is not None:
        return scored_by_losses(record, losses)
    return record


def read_packed(path: Path) -> list[Record]:
    try:
        records = [
            formats.from_json(json.loads(line), path) for line in gzip.decompress(path.read_bytes()).splitlines()
        ]
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise formats.damaged(path, f"{type(error).__name__}: {error}") from None
    if not all(_PLAIN.fullmatch(name) for r in records for name in (r.method, r.dataset, r.protocol)):
        raise formats.damaged(path, "a name in it could not be a file's")
    return records


def read_arrays(folder: Path, record: Record) -> Arrays:
    """The arrays beside a record: its `prediction`, if it has one, and any for pictures."""
    arrays = _verified_arrays(next(filter(Path.exists, record.places(folder)), record.path(folder)), record)
    return dict(np.load(io.BytesIO(arrays))) if arrays else {}


def write_record(folder: Path, record: Record, arrays: Arrays | None = None) -> Record:
    """Store a record in place of any earlier one. The arrays go first, so the record never names what is absent."""
    record = write_arrays(folder, record, arrays) if arrays else record
    path, former = record.places(folder)
    write_atomically(path, (json.dumps(formats.as_json(record), default=repr) + "\n").encode())
    for stale in (former, former.with_suffix(".npz"), *([] if record.arrays_sha256 else [path.with_suffix(".npz")])):
        stale.unlink(missing_ok=True)
    return record


def remove_record(folder: Path, record: Record) -> None:
    for path in record.places(folder):
        path.unlink(missing_ok=True)
        path.with_suffix(".npz").unlink(missing_ok=True)


def write_arrays(folder: Path, record: Record, arrays: Arrays) -> Record:
    content = compressed(arrays)
    write_atomically(record.path(folder).with_suffix(".npz"), content)
    return dataclasses.replace(record, arrays_sha256=hashlib.sha256(content).hexdigest())


def compressed(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def write_names(folder: Path, records: Iterable[Record]) -> None:
    """Note how tables show these records' methods and data sets."""
    try:
        before = _read_names(folder)
    except DamagedRecord:
        before = _no_names()
    names = {what: dict(entries) for what, entries in before.items()}
    for record in records:
        for what, fields in NAME_FIELDS.items():
            names[what][getattr(record, what)] = {field: getattr(record, field) for field in fields}
    if names != before:
        in_order = {what: dict(sorted(entries.items())) for what, entries in names.items()}
        write_json(folder / NAMES, {"format": formats.FORMAT} | in_order)


def set_aside(folder: Path, paths: Sequence[Path], destination: Path) -> None:
    """Copy a folder's results whole to a new one, and only then remove the records at `paths`."""
    destination.mkdir(parents=True, exist_ok=True)
    for part in filter(Path.exists, (folder / name for name in ("records", "labels", NAMES))):
        (shutil.copytree if part.is_dir() else shutil.copy)(part, destination / part.name)
    for file in (file for path in paths for file in (path, path.with_suffix(".npz"))):
        file.unlink(missing_ok=True)


def sub_folder_name(protocol: str, horizons: Sequence[int]) -> str:
    return f"{protocol}-h{horizons[0]}" if len(horizons) == 1 and horizons[0] > 1 else protocol


def protocol_folder(out: Path, protocol: str, horizons: Sequence[int]) -> Path:
    """Where a test's records go: `out`, or a sub-folder if `out` holds another protocol, or only other horizons."""
    below = out / sub_folder_name(protocol, horizons)
    if (below / "records").is_dir():
        return below
    named = [_FILE_NAME.fullmatch(path.name) for path in record_files(out)]
    tests = {(name[1], int(name[2])) for name in named if name}
    if not all(named) or any(out.glob(f"records/*{PACKED}")):  # these files' names do not tell
        tests = {(record.protocol, record.horizon) for record in read_records(out)[0]}
    any_horizon = protocol in FIXED or len(horizons) > 1
    fits = {name for name, _ in tests} == {protocol} and (any_horizon or (protocol, horizons[0]) in tests)
    return out if fits or not tests else below


def _verified_arrays(path: Path, record: Record) -> bytes:
    if not record.arrays_sha256:
        return b""
    file = path.with_suffix(".npz")
    content = file.read_bytes() if file.is_file() else b""
    if hashlib.sha256(content).hexdigest() != record.arrays_sha256:
        raise formats.damaged(path, f"{file.name} beside it is missing or changed")
    return content


def _no_names() -> Names:
    return {what: {} for what in NAME_FIELDS}


def _read_names(folder: Path) -> Names:
    """A packed sub-folder shares the file of the folder above it."""
    places = [folder, *folder.parents] if any(folder.glob(f"records/*{PACKED}")) else [folder]
    path = next((place / NAMES for place in places if (place / NAMES).exists()), None)
    if path is None:
        return _no_names()
    usual = Record("", "", "", 0, 0, "ok", "")
    try:
        stored = json.loads(path.read_bytes())
        require_known_format(path, stored["format"], formats.FORMAT)
        return {
            what: {name: {f: type(getattr(usual, f))(entry[f]) for f in fields} for name, entry in stored[what].items()}
            for what, fields in NAME_FIELDS.items()
        }
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise formats.damaged(path, f"{type(error).__name__}: {error}") from None


def scored_by_losses(record: Record, losses: np.ndarray) -> Record:
    """For a record that has each row's loss in place of its prediction. Absolute errors also give the RMSE."""
    metrics = [Metric(record.metric, lambda y, prediction: prediction), METRICS["rmse"]]
    scored = with_scores(record, metrics, np.zeros(len(losses)), losses.astype(np.float64))
    return dataclasses.replace(scored, scores=scored.scores | record.scores)
