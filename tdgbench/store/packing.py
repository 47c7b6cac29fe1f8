"""Packing records for a repository: one file a method, with scores and provenance but no predictions or labels."""

import dataclasses
import gzip
import json
from pathlib import Path

from tdgbench.disk import write_atomically
from tdgbench.errors import TdgError
from tdgbench.store.folders import PACKED, read_arrays, read_packed, read_records, write_arrays, write_names
from tdgbench.store.records import as_json


def pack(folder: Path, root: Path, below: Path = Path()) -> None:
    """Add the records of `folder` to `root`/`below`, in place of all that it has of the same method and data set."""
    destination = root / below
    records, damaged = read_records(folder)
    if damaged:
        raise TdgError("\n".join(damaged))
    for method in dict.fromkeys(record.method for record in records):
        path, packed = destination / "records" / f"{method}{PACKED}", []
        for record in (record for record in records if record.method == method):
            pictures = {k: v for k, v in read_arrays(folder, record).items() if k not in ("prediction", "losses")}
            bare = dataclasses.replace(record, arrays_sha256="")
            packed.append(write_arrays(destination, bare, pictures) if pictures else bare)
        renewed = {record.dataset for record in packed}
        packed += [record for record in (read_packed(path) if path.exists() else []) if record.dataset not in renewed]
        lines = [json.dumps(as_json(r), separators=(",", ":")) + "\n" for r in sorted(packed, key=lambda r: r.identity)]
        write_atomically(path, gzip.compress("".join(lines).encode(), mtime=0))
    write_names(root, records)
