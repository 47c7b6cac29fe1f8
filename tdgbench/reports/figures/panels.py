"""The layout that figures of several panels share: their grid, their size, their axis of scores and their legend."""

import math
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tdgbench.analysis.score_table import Contest
from tdgbench.reports.figures.style import plain_number, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

PANELS_A_ROW = 4
LONGEST_KEY = 44


@dataclass(frozen=True)
class Grid:
    """Panels in rows, above a legend if there are `keys`."""

    titles: Sequence[str]
    keys: Sequence[tuple[str, dict[str, Any]]] = ()  # each is a label, with arguments of `Axes.plot`
    most_across: int = PANELS_A_ROW

    def size(self, panel_height: float) -> tuple[float, float]:
        """Returns the figure's width and height in inches."""
        below = 0.15 + 0.2 * math.ceil(len(self.keys) / self._legend_columns) if self.keys else 0
        return self._width, self._down * panel_height + below

    def panels(self, canvas: "Canvas") -> Iterator["Axes"]:
        places = canvas.add_gridspec(self._down, self._across)
        for index, title in enumerate(self.titles):
            axes = canvas.add_subplot(places[index])
            axes.set_title(textwrap.fill(short(title), 24))
            yield axes

    def add_legend(self, canvas: "Canvas", bold: Collection[str] = ()) -> None:
        from matplotlib.lines import Line2D

        handles = [Line2D([], [], **style) for _, style in self.keys]
        labels = [short(label, LONGEST_KEY) for label, _ in self.keys]
        legend = canvas.legend(handles, labels, loc="outside lower center", ncols=self._legend_columns)
        for (label, _), text in zip(self.keys, legend.get_texts(), strict=True):
            text.set_fontweight("bold" if label in bold else "normal")

    @property
    def _across(self) -> int:
        return min(len(self.titles), self.most_across)

    @property
    def _down(self) -> int:
        return math.ceil(len(self.titles) / self.most_across)

    @property
    def _width(self) -> float:
        return 4.4 + 1.6 * self._across

    @property
    def _legend_columns(self) -> int:
        longest = max(len(short(label, LONGEST_KEY)) for label, _ in self.keys)
        key_width = 0.6 + 0.068 * longest  # in inches: the sample of the line, and then the letters
        return max(1, min(len(self.keys), int(self._width / key_width)))


def score_axis(axes: "Axes", column: Contest) -> None:
    axes.set_ylabel(short(column.unit))
    axes.locator_params(axis="y", nbins=4)
    axes.yaxis.set_major_formatter(plain_number)
    axes.margins(y=0.1)
    axes.grid(axis="y", color="0.92")
