"""Packing records for a repository: a few small files with scores and provenance, but no predictions or curves."""

import dataclasses
import gzip
import json
from collections.abc import Sequence
from pathlib import Path

from tdgbench.disk import write_atomically
from tdgbench.errors import TdgError
from tdgbench.grouping import grouped
from tdgbench.store.folders import PACKED, read_arrays, read_records, write_arrays, write_names
from tdgbench.store.records import Record, as_json


def pack(folder: Path, root: Path, below: Path = Path(), records: Sequence[Record] | None = None) -> None:
    """Add records of `folder` to `root`/`below`, in place of all that it has of the same method and data set.

    By default all are added. Each group of methods has one file, and so has each method of a user's own.
    """
    destination = root / below
    (found, damaged), (before, damaged_before) = read_records(folder), read_records(destination)
    if damaged or damaged_before:
        raise TdgError("\n".join(damaged + damaged_before))
    packed, records = [], found if records is None else records
    for record in records:
        pictures = {k: v for k, v in read_arrays(folder, record).items() if k not in ("prediction", "losses")}
        bare = dataclasses.replace(record, arrays_sha256="", curves={})
        packed.append(write_arrays(destination, bare, pictures) if pictures else bare)
    renewed = {(record.method, record.dataset) for record in packed}
    packed += [record for record in before if (record.method, record.dataset) not in renewed]
    files = grouped(packed, lambda record: destination / "records" / _file_name(record))
    for path, in_file in files.items():
        in_order = sorted(in_file, key=lambda record: record.identity)
        lines = [json.dumps(as_json(record), separators=(",", ":")) + "\n" for record in in_order]
        write_atomically(path, gzip.compress("".join(lines).encode(), mtime=0))
    for path in set(destination.glob(f"records/*{PACKED}")) - files.keys():
        path.unlink()
    write_names(root, records)


def _file_name(record: Record) -> str:
    return (record.method if record.method_group == "own" else record.method_group) + PACKED
