"""The score along a swept setting, or along the number of sources."""

import re
from typing import TYPE_CHECKING, Any

from tdgbench.analysis.score_table import value_text
from tdgbench.analysis.sweeps import Sweep
from tdgbench.reports.blocks import Figure
from tdgbench.reports.figures.panels import Grid, score_axis
from tdgbench.reports.figures.style import LINES, MARKERS, Looks, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MOST_LEVEL_CHARACTERS = 28  # of all the ticks' labels, beyond which they slant
MOST_TICKS = 12


def sweep_figure(sweep: Sweep, looks: Looks) -> Figure:
    """Returns a panel for each data set, with a line for each method and each choice of its other settings."""
    columns = sweep.board.scored_columns
    ticks = sweep.ticks
    styles = _styles(sweep, looks)
    grid = Grid([column.label for column in columns], list(styles.items()))

    def draw(canvas: "Canvas") -> None:
        for axes, column in zip(grid.panels(canvas), columns, strict=True):
            for label, entries in sweep.series(column.scored).items():
                places = [ticks.index(value_text(sweep.value_of(entry))) for entry in entries]
                axes.plot(places, [entry.mean for entry in entries], ms=5, lw=1.4, **styles[label])
                dots = [(place, score) for place, entry in zip(places, entries, strict=True) for score in entry.scores]
                axes.plot(*zip(*dots, strict=True), "o", color=styles[label]["color"], alpha=0.3, ms=3.5, mew=0)
            step = 1 + (len(ticks) - 1) // MOST_TICKS
            labels = [short(tick) for tick in ticks[::step]]
            axes.set_xticks(range(0, len(ticks), step), labels)
            if len("".join(labels)) > MOST_LEVEL_CHARACTERS:
                axes.tick_params(axis="x", labelrotation=45)
            axes.set(xlim=(-0.4, len(ticks) - 0.6), xlabel=short(sweep.setting or "newest sources used"))
            score_axis(axes, column)
        grid.add_legend(canvas)

    name = "sources" if sweep.setting is None else "sweep-" + re.sub(r"\W", "_", sweep.setting)
    caption = (
        f"The score as {sweep.setting or 'the number of sources'} varies: every seed (dots) and their mean (line). "
        f"Values stand at equal steps. {sweep.board.better}"
    )
    return Figure(name, caption, draw, grid.size(2.8))


def _styles(sweep: Sweep, looks: Looks) -> dict[str, dict[str, Any]]:
    """Returns each line's style. A method's lines have its colour, and differ in their markers and dashes."""
    styles = {}
    lines_so_far: dict[str, int] = {}
    for label, entries in sweep.series(sweep.board.entries).items():
        method = entries[0].first.base_method
        place = lines_so_far.get(method, 0)
        lines_so_far[method] = place + 1
        styles[label] = {
            "color": looks[entries[0].row]["color"],
            "marker": MARKERS[place % len(MARKERS)],
            "linestyle": LINES[place % len(LINES)],
        }
    return styles
