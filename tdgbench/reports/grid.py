"""Records arranged as a table: a row for each method, a column for each data set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from tdgbench.catalog.recipes import LAST
from tdgbench.experiments.records import Record
from tdgbench.reports.comparison import Losses, complete_seeds, read_losses

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True, eq=False)
class Entry:
    """The runs behind one cell."""

    row: str  # the method's name or, in a study of one setting, that setting's value
    label: str
    folder: Path
    records: Sequence[Record]
    shipped: bool = False

    @property
    def first(self) -> Record:
        return self.records[0]

    @cached_property
    def seeds(self) -> list[list[Record]]:
        return complete_seeds(self.records)

    @property
    def scored(self) -> list[Record]:
        return [record for runs in self.seeds for record in runs]

    @cached_property
    def scores(self) -> np.ndarray:
        """One for each complete seed: its mean over the targets."""
        return np.array([np.mean([record.value or 0.0 for record in runs]) for runs in self.seeds])

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def sd(self) -> float | None:
        return float(self.scores.std(ddof=1)) if len(self.scores) > 1 else None

    @property
    def status(self) -> str:
        """Either "ok", or the word that stands in the cell in place of a score."""
        if self.seeds:
            return "ok"
        if any(record.status == "failed" for record in self.records):
            return "failed"
        if any(record.status == "skipped" and not record.data_missing for record in self.records):
            return "n/a"
        return "missing" if any(record.data_missing for record in self.records) else "unfinished"

    @cached_property
    def losses(self) -> Losses | None:
        return read_losses(self.folder, self.records)

    def median(self, seconds: Callable[[Record], float | None]) -> float | None:
        known = [value for record in self.records if record.ok and (value := seconds(record)) is not None]
        return float(np.median(known)) if known else None


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    label: str
    unit: str
    entries: dict[str, Entry]  # by row

    @property
    def heading(self) -> str:
        return f"{self.label}\n{self.unit}"

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.seeds]


@dataclass(frozen=True, eq=False)
class Grid:
    entries: Sequence[Entry]  # in the order of the rows
    varied: str = ""  # in a study of one setting, its name

    @cached_property
    def rows(self) -> dict[str, str]:
        """Each row's label."""
        return {entry.row: entry.label for entry in self.entries}

    @cached_property
    def columns(self) -> list[Column]:
        in_order = sorted(self.entries, key=lambda entry: (entry.first.dataset_order, entry.first.dataset))
        return [_column(entries) for entries in grouped(in_order, lambda entry: entry.first.dataset).values()]

    @property
    def scored_columns(self) -> list[Column]:
        return [column for column in self.columns if column.scored]

    @property
    def records(self) -> list[Record]:
        return [record for entry in self.entries for record in entry.records]


def entries_of(folder: Path, records: Iterable[Record], *, shipped: bool = False) -> list[Entry]:
    cells = grouped(records, lambda record: (record.method, record.dataset)).values()
    suffix = " (shipped)" if shipped else ""
    return [Entry(runs[0].method, method_label(runs[0]) + suffix, folder, runs, shipped) for runs in cells]


def method_label(record: Record) -> str:
    return record.method_label or record.method


def dataset_label(record: Record) -> str:
    return record.dataset_label or record.dataset


def is_built_in(record: Record) -> bool:
    """A user's data set may share a benchmark's name, but by default has no place among the tables' columns."""
    return record.dataset_order < LAST


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _column(entries: Sequence[Entry]) -> Column:
    record = entries[0].first
    unit = "error %" if record.metric == "error_pct" else f"MAE ({record.unit})" if record.unit else "MAE"
    return Column(record.dataset, dataset_label(record), unit, {entry.row: entry for entry in entries})
