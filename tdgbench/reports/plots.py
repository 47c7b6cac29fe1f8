"""Plots of scores, with a panel for each data set: every seed, error against training time, and error by period."""

import math
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.reports.grid import Column, Entry, Grid
from tdgbench.reports.sections import Figure
from tdgbench.reports.style import COLOURS, INK, look, plain_number, short
from tdgbench.reports.times import median_seconds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

PANELS_A_ROW = 4
SHORTEST_SECONDS = 0.01  # a logarithmic axis has no zero


def seeds_figure(grid: Grid) -> Figure:
    def draw(canvas: "Canvas") -> None:
        places = {row: place for place, row in enumerate(grid.rows)}
        for index, (axes, column) in enumerate(_panels(canvas, grid)):
            entries = _in_view(column)
            heights = [places[entry.row] + _fanned(len(entry.scores)) for entry in entries]
            axes.hlines(list(places.values()), 0, 1, transform=axes.get_yaxis_transform(), color="0.92", zorder=0)
            scores = np.concatenate([entry.scores for entry in entries])
            axes.plot(scores, np.concatenate(heights), "o", color=COLOURS[0], alpha=0.65, ms=4.5, mew=0)
            means = [entry.mean for entry in entries]
            axes.plot(means, [places[entry.row] for entry in entries], "|", color=INK, ms=11, mew=1.4)
            labelled = grid.rows.values() if index % PANELS_A_ROW == 0 else []
            axes.set_yticks(range(len(labelled)), [short(label) for label in labelled])
            axes.tick_params(axis="y", length=0)
            axes.set(ylim=(len(places) - 0.4, -0.6), xlabel=short(column.unit))
            axes.locator_params(axis="x", nbins=3 if scores.max() >= 1e4 else 4)
            axes.xaxis.set_major_formatter(plain_number)

    caption = "Every seed’s score (dots) and their mean (bar). Further left is better."
    return Figure("seeds", caption + _omission(grid), draw, _size(grid, 0.9 + 0.22 * len(grid.rows)))


def time_figure(grid: Grid) -> Figure:
    def draw(canvas: "Canvas") -> None:
        looks: dict[str, dict] = {row: look(index) | {"linestyle": "none"} for index, row in enumerate(grid.rows)}
        for axes, column in _panels(canvas, grid):
            shown = []
            for entry in _in_view(column):
                if (seconds := median_seconds(entry)) is not None:
                    shown.append(max(seconds, SHORTEST_SECONDS))
                    axes.plot(shown[-1], entry.mean, ms=7, mec="white", mew=0.4, **looks[entry.row])
            low, high = min(shown, default=1) / 1.6, max(shown, default=1) * 1.6
            axes.set(xscale="log", xlim=(low, high), xlabel="processor seconds")
            axes.set_xticks(ticks := _log_ticks(low, high), [plain_number(tick) for tick in ticks])
            axes.minorticks_off()
            score_axis(axes, column)
        _legend(canvas, grid, looks)

    caption = "Mean error against the median training time. Lower and further left is better."
    return Figure("time", caption + _omission(grid), draw, _size(grid, 2.4, legend=True))


def periods_figure(grid: Grid, name: str) -> Figure:
    def draw(canvas: "Canvas") -> None:
        looks = {row: look(index) for index, row in enumerate(grid.rows)}
        for axes, column in _panels(canvas, grid):
            for entry in _in_view(column):
                values = np.array([[record.value for record in runs] for runs in entry.seeds])  # (seeds, targets)
                periods = [record.target + 1 for record in entry.seeds[0]]
                axes.plot(periods, values.mean(axis=0), ms=5, lw=1.2, **looks[entry.row])
            axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=6)
            axes.set_xlabel("target period")
            score_axis(axes, column)
        _legend(canvas, grid, looks)

    caption = "Mean error on each target period, counting periods from 1. Each is predicted from those before it."
    return Figure(name, caption + _omission(grid), draw, _size(grid, 2.6, legend=True))


def score_axis(axes: "Axes", column: Column) -> None:
    axes.set_ylabel(short(column.unit))
    axes.locator_params(axis="y", nbins=4)
    axes.yaxis.set_major_formatter(plain_number)
    axes.margins(y=0.1)
    axes.grid(axis="y", color="0.92")


def _in_view(column: Column) -> list[Entry]:
    """Where the constant is the worst of three or more, it would squeeze the others into a corner."""
    worst = max(column.scored, key=lambda entry: entry.mean)
    hidden = worst if worst.row == "constant" and len(column.scored) > 2 else None
    return [entry for entry in column.scored if entry is not hidden]


def _omission(grid: Grid) -> str:
    omitted = any(_in_view(column) != column.scored for column in grid.scored_columns)
    return " Constant is left out where it is the worst." if omitted else ""


def _shape(grid: Grid) -> tuple[int, int]:
    count = len(grid.scored_columns)
    return math.ceil(count / PANELS_A_ROW), min(count, PANELS_A_ROW)


def _legend_columns(grid: Grid) -> int:
    return min(len(grid.rows), 2 + _shape(grid)[1])


def _size(grid: Grid, panel_height: float, *, legend: bool = False) -> tuple[float, float]:
    down, across = _shape(grid)
    below = 0.15 + 0.2 * math.ceil(len(grid.rows) / _legend_columns(grid)) if legend else 0
    return 4.4 + 1.6 * across, down * panel_height + below


def _panels(canvas: "Canvas", grid: Grid) -> Iterator[tuple["Axes", Column]]:
    places = canvas.add_gridspec(*_shape(grid))
    for index, column in enumerate(grid.scored_columns):
        axes = canvas.add_subplot(places[index])
        axes.set_title(textwrap.fill(short(column.label), 24))
        yield axes, column


def _legend(canvas: "Canvas", grid: Grid, looks: dict[str, dict]) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], **looks[row]) for row in grid.rows]
    labels = [short(label) for label in grid.rows.values()]
    canvas.legend(handles, labels, loc="outside lower center", ncols=_legend_columns(grid))


def _fanned(count: int) -> np.ndarray:
    """Offsets that keep equal scores from hiding each other."""
    return np.linspace(-0.22, 0.22, count) if count > 1 else np.zeros(1)


def _log_ticks(low: float, high: float) -> list[float]:
    steps = (1, 2, 5) if high / low < 50 else (1,)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    return [tick for decade in decades for step in steps if low <= (tick := step * 10.0**decade) <= high]
