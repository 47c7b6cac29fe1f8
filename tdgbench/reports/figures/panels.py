"""The layout that figures of several panels share: their grid, their size, their axis of scores and their legend."""

import math
import textwrap
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tdgbench.analysis.score_table import Contest
from tdgbench.reports.figures.style import plain_number, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

PANELS_A_ROW = 4
LONGEST_KEY = 44


def panels(canvas: "Canvas", titles: Sequence[str]) -> Iterator["Axes"]:
    places = canvas.add_gridspec(*_shape(len(titles)))
    for index, title in enumerate(titles):
        axes = canvas.add_subplot(places[index])
        axes.set_title(textwrap.fill(short(title), 24))
        yield axes


def size_of(panel_count: int, panel_height: float, *, keys: Collection[str] = ()) -> tuple[float, float]:
    """Returns the figure's size in inches, with room for a legend with these labels."""
    down, _ = _shape(panel_count)
    below = 0.15 + 0.2 * math.ceil(len(keys) / _legend_columns(keys, panel_count)) if keys else 0
    return _width(panel_count), down * panel_height + below


def legend_below(
    canvas: "Canvas", keys: Sequence[tuple[str, dict[str, Any]]], panel_count: int, bold: Collection[str] = ()
) -> None:
    """Each key is a label with arguments of `Axes.plot`."""
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], **style) for _, style in keys]
    labels = [short(label, LONGEST_KEY) for label, _ in keys]
    columns = _legend_columns(labels, panel_count)
    legend = canvas.legend(handles, labels, loc="outside lower center", ncols=columns)
    for (label, _), text in zip(keys, legend.get_texts(), strict=True):
        text.set_fontweight("bold" if label in bold else "normal")


def score_axis(axes: "Axes", column: Contest) -> None:
    axes.set_ylabel(short(column.unit))
    axes.locator_params(axis="y", nbins=4)
    axes.yaxis.set_major_formatter(plain_number)
    axes.margins(y=0.1)
    axes.grid(axis="y", color="0.92")


def _shape(panel_count: int) -> tuple[int, int]:
    return math.ceil(panel_count / PANELS_A_ROW), min(panel_count, PANELS_A_ROW)


def _width(panel_count: int) -> float:
    return 4.4 + 1.6 * _shape(panel_count)[1]


def _legend_columns(labels: Collection[str], panel_count: int) -> int:
    longest = min(max(map(len, labels)), LONGEST_KEY)
    key_width = 0.6 + 0.068 * longest  # in inches: the sample of the line, and then the letters
    return max(1, min(len(labels), int(_width(panel_count) / key_width)))
