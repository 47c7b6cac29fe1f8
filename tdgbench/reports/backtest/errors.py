"""Each method's score on each tested period."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from tdgbench.analysis.score_table import Board, unit_of
from tdgbench.grouping import grouped
from tdgbench.reports.backtest.measures import heading_of
from tdgbench.reports.backtest.plots import method_looks, period_axis
from tdgbench.reports.blocks import Block, Figure, Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.figures.style import plain_number, short
from tdgbench.store.backtests import Overview
from tdgbench.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

Scores = dict[tuple[str, int], float]  # by method and period: the mean over the seeds


def error_blocks(overview: Overview, board: Board, tested: Sequence[int]) -> list[Block]:
    """Return the scores as a table and, if there are any, as a plot."""
    scores = _scores(board)
    table = _table(overview, board, tested, scores)
    return [table, _figure(overview, board, tested, scores)] if scores else [table]


def _scores(board: Board) -> Scores:
    scores = {}
    for entry in board.entries:
        for target, records in grouped(entry.records, lambda record: record.target).items():
            values = [value for value in map(entry.value, records) if value is not None]
            if values:
                scores[entry.row, target] = fmean(values)
    return scores


def _table(overview: Overview, board: Board, tested: Sequence[int], scores: Scores) -> Table:
    header = ["Method"]
    for target in tested:
        period = overview.summary.periods[target]
        header.append(f"{period.label}\n{counted(period.rows, 'row')}")

    decimals = decimals_for(scores.values())
    rows = []
    for method in _simplest_first(overview, board):
        row = [method]
        for target in tested:
            score = scores.get((method, target))
            row.append(_why_no_score(board, method, target) if score is None else number(score, decimals))
        rows.append(row)

    measure = _heading(board)
    seeds = len({record.seed for record in board.records})
    if seeds > 1:
        measure += f", as the mean over {seeds} seeds"
    note = f"{measure}. Each period is predicted from the periods before it alone. The simplest method comes first."
    return Table(header, rows, [note])


def _why_no_score(board: Board, method: str, target: int) -> str:
    for record in board.records:
        if (record.method, record.target) == (method, target):
            return "no score" if record.ok else record.status
    return "not run"


def _figure(overview: Overview, board: Board, tested: Sequence[int], scores: Scores) -> Figure:
    looks = method_looks(board)
    methods = [method for method in _simplest_first(overview, board) if method in looks]

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        for method in methods:
            by_period = [scores.get((method, target), math.nan) for target in tested]
            axes.plot(tested, by_period, label=short(method), **looks[method])
        period_axis(axes, overview.summary, tested)
        axes.set_ylabel(short(_heading(board)))
        axes.yaxis.set_major_formatter(plain_number)
        canvas.legend(loc="outside right upper")

    return Figure("backtest-errors", "Each method’s score on each tested period.", draw, (8.0, 3.0))


def _simplest_first(overview: Overview, board: Board) -> list[str]:
    return list(dict.fromkeys([*overview.simplest_first, *board.rows]))


def _heading(board: Board) -> str:
    entry = board.entries[0]
    return heading_of(entry.metric, unit_of(entry))
