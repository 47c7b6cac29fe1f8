"""runs.csv: one line a record."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from tdgbench.experiments.records import Record
from tdgbench.storage import write_atomically

COLUMNS = (
    "method",
    "dataset",
    "seed",
    "target",
    "status",
    "metric",
    "value",
    "seconds",
    "protocol",
    "trials",
    "reason",
    "horizon",
)


def write_runs(folder: Path, records: Sequence[Record]) -> None:
    write_csv(folder / "runs.csv", [COLUMNS, *([getattr(record, name) for name in COLUMNS] for record in records)])


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in rows)
    write_atomically(path, buffer.getvalue().encode())


def spreadsheet_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
