"""A few series of a panel, with the recommended method's forecasts and the better naive rule's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.analysis.score_table import Entry
from tdgbench.reports.backtest.errors import period_axis
from tdgbench.reports.blocks import Figure
from tdgbench.reports.figures.style import INK, look, plain_number, short
from tdgbench.store.backtests import Overview
from tdgbench.store.folders import read_arrays

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def series_figures(overview: Overview, entries: Sequence[Entry]) -> list[Figure]:
    """Nothing for a table with no history, or records without predictions."""
    predicted = {
        entry.row: {record.target: read_arrays(entry.folder, record).get("prediction") for record in entry.seeds[0]}
        for entry in entries
    }
    if not (lines := overview.series):
        return []
    rows, columns = (len(lines) + 1) // 2, min(len(lines), 2)

    def draw(canvas: "Canvas") -> None:
        for place, line in enumerate(lines, 1):
            axes, periods = canvas.add_subplot(rows, columns, place), range(min(line.means), max(line.means) + 1)
            axes.plot(
                periods, [line.means.get(p, np.nan) for p in periods], color=INK, marker=".", lw=1, label="actual"
            )
            for index, (name, by_period) in enumerate(predicted.items()):
                means = {
                    period: np.concatenate([own[start:end] for start, end in ranges]).mean()
                    for period, ranges in line.rows.items()
                    if (own := by_period.get(period)) is not None
                }
                axes.plot(list(means), list(means.values()), label=short(name), markersize=4, **look(index + 1))
            axes.set_title(short(line.name))
            axes.yaxis.set_major_formatter(plain_number)
            period_axis(axes, overview.summary, periods, most=4)
        canvas.legend(*canvas.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)

    caption = "Series of several sizes, as the mean of each period, and what was predicted from earlier periods alone."
    return [Figure("backtest-series", caption, draw, (8.0, 0.6 + 2.2 * rows))]
