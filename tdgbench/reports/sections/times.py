"""The tables of what a run costs: its time, that of fitting and predicting apart, and its memory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tdgbench.analysis.score_table import FIT, PREDICT, TOTAL, Board, Contest, Entry
from tdgbench.lineup import TIME_YARDSTICK
from tdgbench.reports.blocks import Cell, Table
from tdgbench.reports.digits import number
from tdgbench.reports.sections.provenance import conditions, name_cell
from tdgbench.reports.sections.scores import NOT_RUN
from tdgbench.store.records import OUTSIDE, Record

MEGABYTE = 1e6
UPDATES_NOTE = "The time of a fit includes all its updates."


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
    rows: list[list[Cell | str]] = [
        [
            name_cell(board, row) if stage == TOTAL else f"{board.rows[row]}: {stage}",
            *(_text(by_dataset.get(column.name), stage) for column in columns),
        ]
        for (row, stage), by_dataset in timings.items()
    ]
    note = "Median processor seconds of one run, fitting and predicting. A stage taken from the cache counts in full."
    if TIME_YARDSTICK in board.rows:
        note += f" In brackets: the ratio to {board.rows[TIME_YARDSTICK]}."
    notes = [note, UPDATES_NOTE] if board.is_online else [note]
    if devices := sorted({record.device for record in board.records if record.ok} - {"cpu", OUTSIDE}):
        notes.append(f"Some runs used {', '.join(devices)}, whose work processor seconds do not measure.")
    if elsewhere := timed_elsewhere(board):
        rows_there = "; ".join(f"{board.rows[row]} on {' and '.join(names)}" for row, names in elsewhere.items())
        notes.append(f"Timed on another processor than the other methods, so not comparable with them: {rows_there}.")
    return Table(["Method", *(f"{column.label}\nseconds" for column in columns)], rows, [*notes, *conditions(board)])


def part_tables(board: Board) -> list[Table]:
    """Returns a table of fitting and predicting apart, and one of memory, where the records hold these."""
    parts = "Median processor seconds of fitting, and of predicting one tested period."
    memory = "Peak memory: the most that any run added to its process, beyond the libraries and the data."
    tables = [
        _cost_table(board, "fit + predict, seconds", _parts_text, parts),
        _cost_table(board, "peak MB", _memory_text, memory),
    ]
    return [table for table in tables if table.rows]


def time_rows(board: Board, timings: Timings) -> list[tuple[object, ...]]:
    """The last three columns are filled on the lines of whole runs."""
    cells = {(entry.row, entry.first.dataset): entry for entry in board.entries}
    rows: list[tuple[object, ...]] = [
        (
            "method",
            "dataset",
            "stage",
            "cpu_seconds",
            "ratio_to_offline",
            "fit_seconds",
            "predict_seconds",
            "peak_memory",
        )
    ]
    for (row, stage), by_dataset in timings.items():
        for dataset, timing in by_dataset.items():
            entry = cells[row, dataset]
            parts = (entry.median_seconds(FIT), entry.median_seconds(PREDICT), _peak_memory(entry))
            rows.append((row, dataset, stage, timing.seconds, timing.ratio, *(parts if stage == TOTAL else [None] * 3)))
    return rows


def seconds_text(seconds: float) -> str:
    if seconds >= 1:
        return number(seconds, 1)
    return number(seconds, 2) if seconds >= 0.005 else "<0.01"


def _cost_table(board: Board, unit: str, text_of: Callable[[Entry], str | None], note: str) -> Table:
    columns = board.scored_columns
    rows: list[list[Cell | str]] = []
    for row in board.rows:
        texts = [text_of(column.entries[row]) if row in column.entries else None for column in columns]
        if any(texts):
            rows.append([name_cell(board, row), *(text or NOT_RUN for text in texts)])
    return Table(["Method", *(f"{column.label}\n{unit}" for column in columns)], rows, [note])


def _parts_text(entry: Entry) -> str | None:
    fit = entry.median_seconds(FIT)
    predict = entry.median_seconds(PREDICT)
    return None if fit is None or predict is None else f"{seconds_text(fit)} + {seconds_text(predict)}"


def _memory_text(entry: Entry) -> str | None:
    peak = _peak_memory(entry)
    return None if peak is None else number(peak / MEGABYTE, 0 if peak >= 10 * MEGABYTE else 1)


def _peak_memory(entry: Entry) -> int | None:
    return max((record.peak_memory for record in entry.records if record.peak_memory is not None), default=None)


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
    return seconds_text(timing.seconds) + ratio
