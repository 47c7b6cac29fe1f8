"""The table of training times."""

from collections import Counter
from dataclasses import dataclass

from tdgbench.analysis.score_table import TOTAL, Board, Contest, Entry
from tdgbench.lineup import TIME_YARDSTICK
from tdgbench.reports.blocks import Table
from tdgbench.reports.digits import number
from tdgbench.reports.sections.provenance import conditions
from tdgbench.reports.sections.scores import NOT_RUN
from tdgbench.store.records import OUTSIDE, Record


@dataclass(frozen=True)
class Timing:
    seconds: float
    ratio: float | None  # to the yardstick's total


Timings = dict[tuple[str, str], dict[str, Timing]]  # by method and stage, then by data set


def timed_elsewhere(board: Board) -> dict[str, list[str]]:
    """The rows that ran on another processor than most runs on the same data set did, with those processors."""
    elsewhere: dict[str, list[str]] = {}
    for column in board.columns:
        runs = [(row, _processor(r)) for row, entry in column.entries.items() for r in entry.records if _processor(r)]
        usual = Counter(processor for _, processor in runs).most_common(1)
        for row, processor in runs:
            if processor != usual[0][0] and processor not in elsewhere.setdefault(row, []):
                elsewhere[row].append(processor)
    return elsewhere


def _processor(record: Record) -> str:
    return "a processor that is not known" if record.is_outside and record.cpu_seconds else record.processor


def timings_of(board: Board) -> Timings:
    timings: Timings = {}
    for row in board.rows:
        for column in board.columns:
            if entry := column.entries.get(row):
                for stage, timing in _by_stage(entry, column).items():
                    timings.setdefault((row, stage), {})[column.name] = timing
    return timings


def time_table(board: Board, timings: Timings) -> Table:
    columns = board.scored_columns
    rows = [
        [
            board.rows[row] if stage == TOTAL else f"{board.rows[row]}: {stage}",
            *(_text(by_dataset.get(column.name), stage) for column in columns),
        ]
        for (row, stage), by_dataset in timings.items()
    ]
    note = "Median processor seconds of one run, fitting and predicting. A stage taken from the cache counts in full."
    if TIME_YARDSTICK in board.rows:
        note += f" In brackets: the ratio to {board.rows[TIME_YARDSTICK]}."
    notes = [note]
    if devices := sorted({record.device for record in board.records if record.ok} - {"cpu", OUTSIDE}):
        notes.append(f"Some runs used {', '.join(devices)}, whose work processor seconds do not measure.")
    if elsewhere := timed_elsewhere(board):
        rows_there = "; ".join(f"{board.rows[row]} on {' and '.join(names)}" for row, names in elsewhere.items())
        notes.append(f"Timed on another processor than the other methods, so not comparable with them: {rows_there}.")
    return Table(["Method", *(f"{column.label}\nseconds" for column in columns)], rows, [*notes, *conditions(board)])


def time_rows(timings: Timings) -> list[tuple[object, ...]]:
    return [
        ("method", "dataset", "stage", "cpu_seconds", "ratio_to_offline"),
        *(
            (row, dataset, stage, timing.seconds, timing.ratio)
            for (row, stage), by_dataset in timings.items()
            for dataset, timing in by_dataset.items()
        ),
    ]


def _by_stage(entry: Entry, column: Contest) -> dict[str, Timing]:
    yardstick = column.entries[TIME_YARDSTICK].median_seconds() if TIME_YARDSTICK in column.entries else None
    stages = dict.fromkeys([TOTAL, *(stage for record in entry.records for stage in record.stage_seconds)])
    return {
        stage: Timing(seconds, seconds / yardstick if yardstick else None)
        for stage in stages
        if (seconds := entry.median_seconds(stage)) is not None
    }


def _text(timing: Timing | None, stage: str) -> str:
    if timing is None:
        return NOT_RUN
    ratio = f" ({timing.ratio:,.1f}×)" if stage == TOTAL and timing.ratio is not None else ""
    return number(timing.seconds, 1 if timing.seconds >= 1 else 2) + ratio
