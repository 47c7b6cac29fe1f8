"""Plots with a panel for each data set: every seed, and scores by training time, by period and by horizon."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.analysis.score_table import ALL_LATER, Board, Contest, Entry
from tdgbench.grouping import grouped
from tdgbench.lineup import CONSTANT
from tdgbench.reports.blocks import Figure
from tdgbench.reports.figures.panels import PANELS_A_ROW, Grid, score_axis
from tdgbench.reports.figures.style import COLOURS, INK, Looks, emphasis, plain_number, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

SHORTEST_SECONDS = 0.01  # a logarithmic axis has no zero


def seeds_figure(board: Board, looks: Looks) -> Figure:
    has_featured = any(entry.featured for entry in board.entries)

    def draw(canvas: "Canvas") -> None:
        places = {row: place for place, row in enumerate(board.rows)}
        for index, (axes, column) in enumerate(_panels(canvas, board)):
            entries = _in_view(column)
            heights = [places[entry.row] + _fanned(len(entry.scores)) for entry in entries]
            axes.hlines(list(places.values()), 0, 1, transform=axes.get_yaxis_transform(), color="0.92", zorder=0)
            for entry, height in zip(entries, heights, strict=True):
                colour = looks[entry.row]["color"] if has_featured else COLOURS[0]
                axes.plot(entry.scores, height, "o", color=colour, alpha=0.65, ms=4.5, mew=0)
                if entry.featured:
                    axes.axhspan(places[entry.row] - 0.5, places[entry.row] + 0.5, color=colour, alpha=0.1, lw=0)
            means = [entry.mean for entry in entries]
            axes.plot(means, [places[entry.row] for entry in entries], "|", color=INK, ms=11, mew=1.4)
            labelled = board.rows.values() if index % PANELS_A_ROW == 0 else []
            axes.set_yticks(range(len(labelled)), [short(label) for label in labelled])
            axes.tick_params(axis="y", length=0)
            axes.set(ylim=(len(places) - 0.4, -0.6), xlabel=short(column.unit))
            axes.locator_params(axis="x", nbins=3 if max(entry.scores.max() for entry in entries) >= 1e4 else 4)
            axes.xaxis.set_major_formatter(plain_number)

    caption = f"Every seed’s score (dots) and their mean (bar). {board.better}"
    return Figure("seeds", caption + _omission(board), draw, _grid(board).size(0.9 + 0.22 * len(board.rows)))


def time_figure(board: Board, looks: Looks) -> Figure:
    def draw(canvas: "Canvas") -> None:
        points: Looks = {row: looks[row] | {"linestyle": "none"} for row in board.rows}
        for axes, column in _panels(canvas, board):
            shown = []
            for entry in _in_view(column):
                if (seconds := entry.median_seconds()) is not None:
                    shown.append(max(seconds, SHORTEST_SECONDS))
                    axes.plot(shown[-1], entry.mean, mec="white", mew=0.4, **points[entry.row], **emphasis(entry, 7))
            low, high = min(shown, default=1) / 1.6, max(shown, default=1) * 1.6
            axes.set(xscale="log", xlim=(low, high), xlabel="processor seconds")
            axes.set_xticks(ticks := log_ticks(low, high), [plain_number(tick) for tick in ticks])
            axes.minorticks_off()
            score_axis(axes, column)
        _legend(canvas, board, points)

    caption = f"Mean score against the median training time. {board.better}"
    return Figure("time", caption + _omission(board), draw, _grid(board, looks).size(2.4))


def periods_figure(board: Board, name: str, looks: Looks) -> Figure:
    def draw(canvas: "Canvas") -> None:
        for axes, column in _panels(canvas, board):
            for entry in _in_view(column):
                periods = [record.target + 1 for record in entry.seeds[0]]
                axes.plot(periods, entry.values.mean(axis=0), **looks[entry.row], **emphasis(entry, 5))
            axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=6)
            axes.set_xlabel("target period")
            score_axis(axes, column)
        _legend(canvas, board, looks)

    is_fixed = board.entries[0].horizon == ALL_LATER
    sources = "All are predicted from one origin." if is_fixed else "Each is predicted from those before it."
    caption = f"Mean score on each target period, counting periods from 1. {sources}"
    return Figure(name, caption + _omission(board), draw, _grid(board, looks).size(2.6))


def horizons_figure(boards: Mapping[int, Board], name: str, looks: Looks) -> Figure:
    """`boards` has the same targets at each horizon."""
    everything = Board([entry for board in boards.values() for entry in board.entries])

    def draw(canvas: "Canvas") -> None:
        curves = grouped(everything.entries, lambda entry: (entry.first.dataset, entry.row))
        for axes, column in _panels(canvas, everything):
            for shown in _in_view(column):
                points = [(entry.first.horizon, entry.mean) for entry in curves[column.name, shown.row]]
                axes.plot(*zip(*points, strict=True), **looks[shown.row], **emphasis(shown, 5))
            axes.locator_params(axis="x", integer=True, nbins=6)
            axes.set_xlabel("horizon, in periods")
            score_axis(axes, column)
        _legend(canvas, everything, looks)

    caption = "Mean score on the same tested periods, as training stops further before them."
    return Figure(name, caption + _omission(everything), draw, _grid(everything, looks).size(2.6))


def _in_view(column: Contest) -> list[Entry]:
    """Where the constant is the worst of three or more, it would squeeze the others into a corner."""
    worst = max(column.scored, key=lambda entry: entry.loss)
    hidden = worst if worst.row == CONSTANT and len(column.scored) > 2 else None
    return [entry for entry in column.scored if entry is not hidden]


def _omission(board: Board) -> str:
    omitted = any(_in_view(column) != column.scored for column in board.scored_columns)
    return " Constant is left out where it is the worst." if omitted else ""


def _grid(board: Board, looks: Looks | None = None) -> Grid:
    """Returns a panel for each data set and, with `looks`, a key for each row."""
    keys = [(label, looks[row]) for row, label in board.rows.items()] if looks else []
    return Grid([column.label for column in board.scored_columns], keys)


def _panels(canvas: "Canvas", board: Board) -> Iterator[tuple["Axes", Contest]]:
    return zip(_grid(board).panels(canvas), board.scored_columns, strict=True)


def _legend(canvas: "Canvas", board: Board, looks: Looks) -> None:
    _grid(board, looks).add_legend(canvas, bold={entry.label for entry in board.entries if entry.featured})


def _fanned(count: int) -> np.ndarray:
    """Offsets that keep equal scores from hiding each other."""
    return np.linspace(-0.22, 0.22, count) if count > 1 else np.zeros(1)


def log_ticks(low: float, high: float) -> list[float]:
    steps = (1, 2, 5) if high / low < 50 else (1,)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    return [tick for decade in decades for step in steps if low <= (tick := step * 10.0**decade) <= high]
