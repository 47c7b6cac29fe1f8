"""`report`: everything that is drawn from a folder's records."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tdgbench.console import warn
from tdgbench.errors import TdgError
from tdgbench.experiments.records import read_records
from tdgbench.reports.runs import write_runs


@dataclass(frozen=True)
class Report:
    """What was written to `folder`. Print it for the table."""

    folder: Path
    text: str
    damaged: list[str]  # a message for each record that was left out

    def __str__(self) -> str:
        return self.text


def report(folder: str | Path, *, with_reference: bool = False) -> Report:
    """Write runs.csv and the table from the records in `folder`."""
    folder = Path(folder)
    records, damaged = read_records(folder)
    for message in damaged:
        warn(f"{message}; it is left out")
    if not records:
        raise TdgError(f"there are no run records in {folder}")
    write_runs(folder, records)
    runs = pd.read_csv(folder / "runs.csv")
    return Report(folder, runs.pivot_table("value", "method", "dataset").round(2).to_string(), damaged)
