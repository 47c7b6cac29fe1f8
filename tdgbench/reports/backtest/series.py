"""A few series of a panel, with the recommended method's forecasts and the better naive rule's."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.analysis.score_table import Entry
from tdgbench.reports.backtest.plots import ACTUAL, Look, period_axis
from tdgbench.reports.blocks import Figure
from tdgbench.reports.figures.style import plain_number, short
from tdgbench.store.backtests import Overview, SeriesLine
from tdgbench.store.folders import read_arrays

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

PLOTS_A_ROW = 2
MOST_TICKS = 3
CAPTION = "Series of several sizes, as the mean of each period, and what was predicted from earlier periods alone."


def series_figures(overview: Overview, entries: Sequence[Entry], looks: Mapping[str, Look]) -> list[Figure]:
    """Return a figure with a plot for each sampled series, or none if the table has no series."""
    if not overview.series:
        return []
    predictions = {entry.row: _predictions_by_period(entry) for entry in entries}
    rows = math.ceil(len(overview.series) / PLOTS_A_ROW)
    columns = min(len(overview.series), PLOTS_A_ROW)

    def draw(canvas: "Canvas") -> None:
        for place, series in enumerate(overview.series, start=1):
            axes = canvas.add_subplot(rows, columns, place)
            periods = range(min(series.means), max(series.means) + 1)
            axes.plot(periods, [series.means.get(period, np.nan) for period in periods], label="actual", **ACTUAL)
            for method, by_period in predictions.items():
                means = _mean_predictions(series, by_period)
                axes.plot(list(means), list(means.values()), label=short(method), markersize=4, **looks[method])
            axes.set_title(short(series.name))
            axes.yaxis.set_major_formatter(plain_number)
            period_axis(axes, overview.summary, periods, MOST_TICKS)
        canvas.legend(*canvas.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)

    return [Figure("backtest-series", CAPTION, draw, (8.0, 0.6 + 2.2 * rows))]


def _predictions_by_period(entry: Entry) -> dict[int, np.ndarray]:
    """Return the first seed's predictions, for the periods whose records kept them."""
    predictions = {}
    for record in entry.seeds[0]:
        arrays = read_arrays(entry.folder, record)
        if "prediction" in arrays:
            predictions[record.target] = arrays["prediction"]
    return predictions


def _mean_predictions(series: SeriesLine, predictions: Mapping[int, np.ndarray]) -> dict[int, float]:
    """Return the mean prediction for the series' rows in each tested period."""
    means = {}
    for period, ranges in series.rows.items():
        if period in predictions:
            values = np.concatenate([predictions[period][start:end] for start, end in ranges])
            means[period] = float(values.mean())
    return means
