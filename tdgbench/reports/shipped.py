"""The reference results that come with tdgbench, to set beside a user's own."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from tdgbench.console import warn
from tdgbench.experiments.records import Record, read_records
from tdgbench.reports.grid import Entry, entries_of


def shipped_entries(own: Sequence[Record]) -> list[Entry]:
    """The other methods' cells for the data sets, protocols and targets of `own`."""
    root = Path(import_module("tdgbench.reference").__path__[0])
    methods = {record.method for record in own}
    checksums = {(record.dataset, record.protocol, record.target): record.data_checksum for record in own}
    entries, other_data = [], set()
    for folder in (root, *(root / protocol for protocol in sorted({record.protocol for record in own}))):
        records, damaged = read_records(folder)
        for message in damaged:
            warn(f"{message}; it is left out")
        wanted = []
        for record in records:
            checksum = checksums.get((record.dataset, record.protocol, record.target))
            if checksum == record.data_checksum and record.method not in methods:
                wanted.append(record)
            elif checksum not in (None, record.data_checksum):
                other_data.add(record.dataset)
        entries += entries_of(folder, wanted, shipped=True)
    if other_data:
        warn(f"the shipped results for {', '.join(sorted(other_data))} come from other data; they are left out")
    elif not entries:
        warn("no shipped result of another method has these data sets, this protocol and these targets")
    return entries
