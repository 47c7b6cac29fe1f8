"""runs.csv: one line a record."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from tdgbench.disk import write_atomically
from tdgbench.metrics import METRICS
from tdgbench.store.records import Record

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
    "origin",
    "rows",
    "trained_for",
)


def write_runs(folder: Path, records: Sequence[Record]) -> None:
    """Each metric that any record has gets a further column."""
    held = dict.fromkeys(name for record in records for name in record.scores)
    metrics = [name for name in METRICS | held if name in held]
    header = [*COLUMNS, *(f"{name}_metric" if name in COLUMNS else name for name in metrics)]
    rows = ([*(getattr(record, name) for name in COLUMNS), *map(record.scores.get, metrics)] for record in records)
    write_csv(folder / "runs.csv", [header, *rows])


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in rows)
    write_atomically(path, buffer.getvalue().encode())


def spreadsheet_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
