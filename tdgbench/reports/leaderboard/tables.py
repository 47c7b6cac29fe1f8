"""A report's tables as the leaderboard shows them: with costs, links, sorting keys and files to download."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from tdgbench.analysis.ladder import NO_TIME, RUNGS, Ladder
from tdgbench.analysis.score_table import Board
from tdgbench.analysis.standings import Standings, ratio_of, standings_by_row
from tdgbench.reports.blocks import Output, Section, Table
from tdgbench.reports.digits import seconds_text
from tdgbench.reports.leaderboard.links import Links
from tdgbench.reports.render.csv_files import csv_bytes
from tdgbench.reports.render.latex import latex
from tdgbench.reports.sections.encoders import encoders_of, with_admission
from tdgbench.reports.sections.ladder import ladder_output
from tdgbench.reports.sections.overall import usual_seconds
from tdgbench.reports.sections.provenance import with_implementations_noted
from tdgbench.reports.sections.scores import score_table
from tdgbench.reports.sections.times import UPDATES_NOTE, timed_elsewhere

COST_NOTE = "Cost: processor seconds of one fit and its prediction, as a geometric mean over the data sets."
BAR_NOTE = "A wide screen shows the ratios on a log scale from {:.2f} to {:.2f}, with a line at 1."
BAR_REACHES = (1.1, 1.25, 1.5, 2.0, 4.0)  # The pictures of the intervals span the ratios from 1 / reach to reach.

Bar = tuple[float, float, float]  # The low end, the value and the high end of a ratio.


@dataclass(frozen=True)
class Column:
    name: str  # The page's address calls it so. A column without a name cannot be sorted by.
    more_is_better: bool = False
    link: str | None = None


@dataclass(frozen=True)
class Row:
    method: str
    keys: Mapping[str, float | None] = field(default_factory=dict)  # What it is sorted by, in each named column.
    bar: Bar | None = None  # As % of the picture's width.
    lacking: int = 0  # The data sets that it lacks. Its figures then do not compare, so it stays below the others.


@dataclass(frozen=True)
class PageTable:
    name: str
    title: str
    table: Table
    columns: Sequence[Column]
    rows: Sequence[Row]
    csv: Sequence[Sequence[object]]  # If the table can be sorted, this has a line for each row after its header.

    def files(self, view_name: str, view_title: str) -> dict[str, str]:
        """Return the text of each file to download, by its name. The page puts their rows in the order on screen."""
        stem = f"{view_name}-{self.name}"
        section = Section(f"{view_title}: {self.title.lower()}", [self.table])
        return {f"{stem}.csv": csv_bytes(self.csv).decode(), f"{stem}.tex": latex(section, stem)}


def overall_lines(overall: Output) -> list[dict[Any, Any]]:
    """Return the figures of each row of the report's overall table, by the names in its CSV file."""
    header, *lines = overall.csv
    return [dict(zip(header, line, strict=True)) for line in lines]


def overall_table(board: Board, overall: Output) -> PageTable:
    [table] = [block for block in overall.section.blocks if isinstance(block, Table)]
    lines = overall_lines(overall)
    columns = [Column("win_rate", True), Column("mean_rank"), Column("datasets", True), Column("cpu_seconds")]
    table = _with_cost(table, board, {line["method"]: line["cpu_seconds"] for line in lines})
    if any(line["error_ratio"] for line in lines):
        columns.insert(0, Column("error_ratio"))
    bars, notes = _bars(
        {
            line["method"]: (line["ratio_low"], line["error_ratio"], line["ratio_high"])
            for line in lines
            if line["ratio_low"]
        }
    )
    table = replace(table, notes=[*table.notes, *notes])
    most = max(line["datasets"] for line in lines)
    rows = []
    for line in lines:
        keys = {column.name: line[column.name] for column in columns}
        rows.append(Row(line["method"], keys, bars.get(line["method"]), lacking=most - line["datasets"]))
    return PageTable("overall", "Over all the data sets", table, [Column("method"), *columns], rows, overall.csv)


def scores_table(board: Board, standings: Standings, links: Links) -> PageTable:
    table = with_admission(score_table(board, standings), board, encoders_of(links.recipes))
    table = with_implementations_noted(table, board)
    columns = [Column(column.name, link=links.of_dataset(column.name)) for column in board.columns]
    keys: dict[str, dict[str, float | None]] = {row: {} for row in board.rows}
    for entry in board.entries:
        keys[entry.row][entry.first.dataset] = entry.mean if entry.seeds else None

    ranked = len({entry.first.dataset for entry in standings})
    if ranked > 1:
        columns.append(Column("mean_rank"))
        for row, results in standings_by_row(standings).items():
            # A mean over fewer data sets gets no key, so that it stays last.
            keys[row]["mean_rank"] = fmean(result.rank for result in results) if len(results) == ranked else None
    else:  # There is no overall table to show the cost.
        seconds = {row: usual_seconds(entry for entry in board.entries if entry.row == row) for row in board.rows}
        table = _with_cost(table, board, seconds)
        columns.append(Column("cpu_seconds"))
        for row in board.rows:
            keys[row]["cpu_seconds"] = seconds[row]

    names = [column.name for column in columns]
    csv: list[Sequence[object]] = [["method", *names], *([row, *map(keys[row].get, names)] for row in board.rows)]
    rows = [Row(row, keys[row]) for row in board.rows]
    return PageTable("scores", "On each data set", table, [Column("method"), *columns], rows, csv)


def ladder_table(ladder: Ladder) -> PageTable:
    output = ladder_output(ladder, is_validation=False)
    [table] = [block for block in output.section.blocks if isinstance(block, Table)]
    intervals = {}
    for rung in RUNGS:
        ratio = ratio_of(ladder.pairs(rung, NO_TIME))
        if ratio and ratio.low and ratio.high:
            intervals[rung] = (ratio.low, ratio.value, ratio.high)
    bars, notes = _bars(intervals)
    rows = [Row(rung, bar=bars.get(rung)) for rung in RUNGS]
    table = replace(table, notes=[*table.notes[:2], *notes])
    columns = [Column("")] * len(table.header)
    title = "What each kind of information is worth"
    return PageTable("rungs", title, table, columns, rows, output.csv)


def _with_cost(table: Table, board: Board, seconds: Mapping[str, float | None]) -> Table:
    """Return the table with a further column. `seconds` has each of its rows, in their order."""
    note = COST_NOTE
    if board.is_online:
        note += f" {UPDATES_NOTE}"
    if elsewhere := [board.rows[row] for row in timed_elsewhere(board)]:
        note += f" Timed wholly or partly on another processor than most: {', '.join(elsewhere)}."
    rows = [[*cells, seconds_text(cost)] for cells, cost in zip(table.rows, seconds.values(), strict=True)]
    return replace(table, header=[*table.header, "Cost\nseconds a fit"], rows=rows, notes=[*table.notes, note])


def _bars(intervals: Mapping[str, Bar]) -> tuple[dict[str, Bar], list[str]]:
    """Return each interval's places in its picture, and a note on the scale, which holds three quarters of them."""
    if not intervals:
        return {}, []
    needed = np.quantile([max(1 / low, high) for low, _, high in intervals.values()], 0.75)
    reach = next((reach for reach in BAR_REACHES if reach >= needed), BAR_REACHES[-1])

    def place(ratio: float) -> float:
        return round(50 + 50 * min(max(math.log(ratio, reach), -1), 1), 1)

    bars = {row: (place(low), place(value), place(high)) for row, (low, value, high) in intervals.items()}
    return bars, [BAR_NOTE.format(1 / reach, reach)]
