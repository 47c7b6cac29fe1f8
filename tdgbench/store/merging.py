"""Joining the records of several folders. All is checked before anything is written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tdgbench.core.protocols import FIXED
from tdgbench.disk import write_atomically
from tdgbench.errors import TdgError
from tdgbench.grouping import grouped
from tdgbench.store.folders import read_arrays, read_records, write_names, write_record
from tdgbench.store.predictions import labels_path
from tdgbench.store.records import Record

SHOWN_FAULTS = 10


@dataclass(frozen=True)
class Held:
    folder: Path
    record: Record


def merged(folders: Sequence[Path], out: Path) -> list[Held]:
    """The records that `out` should gain from `folders`, beside those that it holds."""
    held = list(_held_in(dict.fromkeys([out, *folders])))
    ran = [one for one in held if one.record.ok]
    faults = [
        *_clashes(held, lambda r: "the runs", lambda r: r.protocol, "protocols"),
        *_clashes(ran, _data, lambda r: r.data_checksum, "data"),
        *_clashes([one for one in ran if one.record.protocol in FIXED], _data, lambda r: r.origin, "origins"),
        *_clashes(ran, _cell, lambda r: sorted(r.settings.items()), "settings"),
        *_clashes(ran, _cell, lambda r: r.latest_code, "code"),
        *_clashes(ran, _cell, lambda r: r.trained_for, "training metrics"),
    ]
    if faults := faults or list(_clashes(ran, _run, lambda r: sorted(r.scores.items()), "scores")):
        more = [f"and {len(faults) - SHOWN_FAULTS} more"] * (len(faults) > SHOWN_FAULTS)
        raise TdgError("\n  ".join(["nothing was merged, since the folders clash:", *faults[:SHOWN_FAULTS], *more]))
    copies = grouped(held, lambda one: one.record.identity).values()
    return [best for of_run in copies if (best := max(of_run, key=_worth)).folder != out]


def copy_records(held: Sequence[Held], out: Path) -> None:
    for one in held:
        labels, record = labels_path(one.folder, one.record), one.record
        if record.data_checksum.isalnum() and labels.exists() and not labels_path(out, record).exists():
            write_atomically(labels_path(out, record), labels.read_bytes())
        write_record(out, replace(record, arrays_sha256=""), read_arrays(one.folder, record))
    if held:
        write_names(out, (one.record for one in held))


def _held_in(folders: Iterable[Path]) -> Iterator[Held]:
    for folder in folders:
        records, damaged = read_records(folder)
        if damaged:
            raise TdgError("\n".join([*damaged, "nothing was merged; run those again, or delete them"]))
        yield from (Held(folder, record) for record in records)


def _worth(one: Held) -> tuple[bool, bool, bool]:
    """Of two records of one run, a result counts before a failure, and one with its prediction before one without."""
    return one.record.ok, not one.record.data_missing, bool(one.record.arrays_sha256)


def _clashes(
    held: Sequence[Held], subject: Callable[[Record], str], value: Callable[[Record], object], what: str
) -> Iterator[str]:
    """A message for each subject on whose values two folders disagree."""
    for name, of_subject in grouped(held, lambda one: subject(one.record)).items():
        by_folder = {
            folder: {repr(value(one.record)) for one in in_folder}
            for folder, in_folder in grouped(of_subject, lambda one: one.folder).items()
        }
        first, *others = by_folder
        if other := next((folder for folder in others if by_folder[folder] != by_folder[first]), None):
            yield f"{first} and {other} have different {what} for {name}"


def _data(record: Record) -> str:
    return f"the data set {record.dataset}"


def _cell(record: Record) -> str:
    return f"{record.method} on {record.dataset}" + f" at horizon {record.horizon}" * (record.horizon > 1)


def _run(record: Record) -> str:
    return f"{_cell(record)} (target {record.target}, seed {record.seed})"
