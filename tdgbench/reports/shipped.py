"""The reference results that come with tdgbench, to set beside a user's own."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from tdgbench.console import warn
from tdgbench.experiments.records import Record, read_records, sub_folder_name
from tdgbench.reports.grid import Entry, entries_of, is_built_in


def shipped_entries(own: Sequence[Record]) -> list[Entry]:
    """The other methods' cells for the data sets, protocols, horizons and targets of `own`."""
    root = Path(import_module("tdgbench.reference").__path__[0])
    methods = {record.method for record in own}
    tests = {_test(record) for record in own if is_built_in(record)}
    entries = []
    below = sorted({sub_folder_name(record.protocol, record.horizon) for record in own})
    for folder in (root, *(root / name for name in below)):
        records, damaged = read_records(folder)
        for message in damaged:
            warn(f"{message}; it is left out")
        wanted = [record for record in records if record.method not in methods and _test(record) in tests]
        entries += entries_of(folder, wanted, shipped=True)
    if not entries:
        warn("no shipped result of another method has these data sets, this protocol, this horizon and these targets")
    return entries


def _test(record: Record) -> tuple[str, str, str, int, int]:
    return record.dataset, record.metric, record.protocol, record.horizon, record.target
