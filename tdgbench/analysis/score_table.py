"""Records arranged as a table: a row for each method, a column for each data set, each under one metric."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tdgbench.catalog.recipes import LAST
from tdgbench.core.data import Kind
from tdgbench.core.protocols import FIXED
from tdgbench.grouping import grouped
from tdgbench.metrics import METRICS, TARGET_UNIT, Metric, blocks_of
from tdgbench.stats.comparison import Losses, summarise, summarise_worst
from tdgbench.store.records import Record

TOTAL = "total"
FIT, PREDICT = "(fit)", "(predict)"  # the two parts of the total, named apart from any stage
ALL_LATER = 0  # in place of a horizon: the cell has every period that was tested after its origins
OVERS = ("mean", "worst")  # how a seed's scores on several periods become one
Shown = Mapping[Kind, Metric]  # the metric for each kind of task, where it is not the usual one


@dataclass(frozen=True, eq=False)
class Entry:
    """The runs behind one cell, at one horizon or at all of them."""

    row: str  # the method's name or, in a study of one setting, that setting's value
    label: str
    folder: Path
    records: Sequence[Record]
    metric: Metric
    horizon: int
    shipped: bool = False
    place: tuple[int, int] = (0, 0)  # of its row and its column, where a reader has chosen an order
    over: str = "mean"
    submitted: bool = False  # on the leaderboard: run by others than tdgbench's maintainers
    featured: bool = False  # a user's own method, which the report is about

    @property
    def first(self) -> Record:
        return self.records[0]

    def value(self, record: Record) -> float | None:
        return record.value if self.metric.name == record.metric else record.scores.get(self.metric.name)

    @cached_property
    def undefined(self) -> set[int]:
        """The targets on which the metric has no value, as an area under a curve has none on one class."""
        return {record.target for record in self.records if record.scores.get(self.metric.name, 0) is None}

    @property
    def unscorable(self) -> list[Record]:
        """Finished runs that have neither this metric's score nor the predictions to give it."""
        return [r for r in self.records if r.ok and self.value(r) is None and r.target not in self.undefined]

    @cached_property
    def seeds(self) -> list[list[Record]]:
        """For each seed that has a score on every target, its records by target."""
        defined = [record for record in self.records if record.target not in self.undefined]
        forecasts = {(record.target, record.horizon) for record in defined}
        scored = [record for record in defined if record.ok and self.value(record) is not None]
        scored.sort(key=lambda record: (record.seed, record.target, record.horizon))
        return [runs for runs in grouped(scored, lambda record: record.seed).values() if len(runs) == len(forecasts)]

    @property
    def scored(self) -> list[Record]:
        return [record for runs in self.seeds for record in runs]

    @cached_property
    def test(self) -> frozenset[tuple[str, int, int]]:
        """The data, periods and horizons that it has scores on. Only cells with the same test are compared."""
        return frozenset((record.data_checksum, record.target, record.horizon) for record in self.scored)

    @cached_property
    def values(self) -> np.ndarray:
        """(seeds, targets)."""
        return np.array([[self.value(record) for record in runs] for runs in self.seeds], float)

    @property
    def scores(self) -> np.ndarray:
        """One for each complete seed: its mean over the targets, or its worst."""
        if self.over == "worst":
            return self.worst
        return self.values.mean(axis=1) if self.seeds else np.empty(0)

    @property
    def worst(self) -> np.ndarray:
        """One for each complete seed: its score on its worst target."""
        return np.array([max(own, key=self.metric.loss) for own in self.values.tolist()])

    @cached_property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def loss(self) -> float:
        """The mean, turned so that less is better."""
        return self.metric.loss(self.mean)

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
        if self.unscorable or self.undefined >= {record.target for record in self.records}:
            return "no score"
        return "missing" if any(record.data_missing for record in self.records) else "unfinished"

    @cached_property
    def losses(self) -> Losses | None:
        """None unless a seed is complete, and all hold the blocks of the same rows."""
        tests = {tuple((r.data_checksum, r.target, r.rows) for r in runs) for runs in self.seeds}
        if len(tests) != 1 or not all(self.metric.name in record.blocks for record in self.scored):
            return None
        sizes, targets = [np.bincount(blocks_of(record.rows)) for record in self.seeds[0]], []
        for records, exact, own in zip(zip(*self.seeds, strict=True), self.values.T, sizes, strict=True):
            blocks = np.array([record.blocks[self.metric.name] for record in records])  # (seeds, blocks), rounded
            targets.append(self.metric.sign(self.mean) * (blocks + (exact - blocks @ own / own.sum())[:, None]))
        summary = summarise_worst if self.over == "worst" else summarise
        return summary(
            targets, sizes, rows=tests.pop(), one_fit=self.horizon == ALL_LATER and self.first.protocol in FIXED
        )

    def on_targets(self, targets: set[int]) -> "Entry":
        return replace(self, records=[record for record in self.records if record.target in targets])

    def median_seconds(self, stage: str = TOTAL) -> float | None:
        """Return the processor time of a whole run, of its fit, of its prediction, or of one stage.

        Online, each period's total holds the time of all before it, so that of the last is the stream's.
        """
        records = self.records
        if stage == TOTAL and self.first.track == "online":
            records = self.on_targets({max(record.target for record in records)}).records
        times = [_seconds(record, stage) for record in records if record.ok]
        known = [seconds for seconds in times if seconds is not None]
        return float(np.median(known)) if known else None


@dataclass(frozen=True, eq=False)
class Contest:
    """A column: the cells of one data set."""

    name: str
    label: str
    unit: str  # with the metric's name
    entries: dict[str, Entry]  # by row

    @property
    def heading(self) -> str:
        return f"{self.label}\n{self.unit}"

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.seeds]


@dataclass(frozen=True, eq=False)
class Board:
    entries: Sequence[Entry]  # in the order of the rows
    varied: tuple[str, ...] = ()  # in a study, the settings that its rows differ in

    @cached_property
    def rows(self) -> dict[str, str]:
        """Each row's label."""
        return {entry.row: entry.label for entry in self.entries}

    @cached_property
    def columns(self) -> list[Contest]:
        in_order = sorted(
            self.entries, key=lambda entry: (entry.place[1], entry.first.dataset_order, entry.first.dataset)
        )
        return [_contest(entries) for entries in grouped(in_order, lambda entry: entry.first.dataset).values()]

    @property
    def scored_columns(self) -> list[Contest]:
        return [column for column in self.columns if column.scored]

    @property
    def records(self) -> list[Record]:
        return [record for entry in self.entries for record in entry.records]

    @property
    def is_online(self) -> bool:
        return any(entry.first.track == "online" for entry in self.entries)

    @property
    def has_periods(self) -> bool:
        """Whether any score is of several."""
        return any(len(runs) > 1 for entry in self.entries for runs in entry.seeds)

    def over(self, over: str) -> "Board":
        return replace(self, entries=[e if e.over == over else replace(e, over=over) for e in self.entries])

    @property
    def better(self) -> str:
        """A sentence on which way is up."""
        words = {"lower": "lower", "higher": "higher", "zero": "nearer to zero"}
        metrics = grouped(dict.fromkeys(entry.metric for entry in self.entries), lambda metric: metric.direction)
        if len(metrics) < 2:
            return f"{words[next(iter(metrics), 'lower')].capitalize()} is better."
        parts = [f"{words[way]} for {', '.join(m.label or m.name for m in own)}" for way, own in metrics.items()]
        return f"Better is {'; '.join(parts)}."


def entries_of(
    folder: Path, records: Iterable[Record], shown: Shown | None = None, *, shipped: bool = False
) -> list[Entry]:
    entries = []
    for (method, _, horizon, _), runs in grouped(records, _cell_of).items():
        metric = (shown or {}).get(runs[0].kind) or METRICS[runs[0].metric]
        entries.append(Entry(method, method_label(runs[0]), folder, runs, metric, horizon, shipped))
    return entries


def boards_by_horizon(entries: Iterable[Entry]) -> dict[int, Board]:
    """The shortest horizon comes first."""
    in_order = sorted(entries, key=lambda entry: (entry.horizon, entry.place[0], *_row_order(entry.first)))
    return {horizon: Board(own) for horizon, own in grouped(in_order, lambda entry: entry.horizon).items()}


def method_label(record: Record) -> str:
    return record.method_label or record.method


def dataset_label(record: Record) -> str:
    return record.dataset_label or record.dataset


def unit_of(entry: Entry) -> str:
    return entry.first.unit if entry.metric.unit == TARGET_UNIT else entry.metric.unit


def is_built_in(record: Record) -> bool:
    """A user's data set may share a benchmark's name, but by default has no place among the tables' columns."""
    return record.dataset_order < LAST


def value_text(value: object) -> str:
    """Returns a setting's value as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value, default=repr, ensure_ascii=False)


def value_order(value: object) -> tuple[int, float, str]:
    """Returns a key that sorts numbers by their size, and then any other values by their text."""
    return (0, value, "") if isinstance(value, int | float) else (1, 0, value_text(value))


def _row_order(record: Record) -> tuple[object, ...]:
    """A method's rows stand together, and those of a sweep follow its values."""
    swept = [(name, value_order(record.settings.get(name))) for name in sorted(record.swept)]
    return record.method_order, record.base_method, swept, value_order(record.sources), record.method


def _seconds(record: Record, stage: str) -> float | None:
    parts = {TOTAL: record.cpu_seconds, FIT: record.fit_seconds, PREDICT: record.predict_seconds}
    return parts[stage] if stage in parts else record.stage_seconds.get(stage)


def _cell_of(record: Record) -> tuple[str, str, int, str]:
    return record.method, record.dataset, ALL_LATER if record.protocol in FIXED else record.horizon, record.track


def _contest(entries: Sequence[Entry]) -> Contest:
    entry = entries[0]
    name, unit = entry.metric.label or entry.metric.name, unit_of(entry)
    measure = f"{name} %" if entry.metric.unit == "%" else f"{name} ({unit})" if unit else name
    return Contest(entry.first.dataset, dataset_label(entry.first), measure, {entry.row: entry for entry in entries})
