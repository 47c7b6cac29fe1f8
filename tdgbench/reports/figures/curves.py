"""The training curves that a method logged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tdgbench.analysis.score_table import Entry, dataset_label
from tdgbench.grouping import grouped
from tdgbench.reports.blocks import Figure
from tdgbench.reports.figures.panels import PANELS_A_ROW, Grid
from tdgbench.reports.figures.style import INK, LINES, plain_number, short
from tdgbench.store.records import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MOST_ACROSS = 6
WIDE_RANGE = 100  # a greater ratio of the highest value to the lowest gets a logarithmic axis


@dataclass(frozen=True, eq=False)
class Trace:
    """One fit's values of one curve. A value that was not finite is NaN."""

    row: str
    label: str
    steps: np.ndarray
    values: np.ndarray
    has_failed: bool


Panels = dict[tuple[str, str], list[Trace]]  # by the data set's label and the curve's name


def curve_panels(entries: Sequence[Entry]) -> Panels:
    """Returns the traces of one method's cells, with one fit for each seed."""
    found: Panels = {}
    for entry in sorted(entries, key=lambda entry: (entry.place[1], entry.first.dataset_order, entry.first.dataset)):
        logged = [record for record in entry.records if record.curves]
        for records in grouped(logged, lambda record: record.seed).values():
            record = max(records, key=_interest)
            for name, curve in record.curves.items():
                values = np.array(curve["values"], float)
                trace = Trace(entry.row, entry.label, np.array(curve["steps"]), values, record.status == "failed")
                found.setdefault((dataset_label(record), name), []).append(trace)
    return found


def curves_figure(first: Record, found: Panels, colour: str) -> Figure:
    """`first` is any record of the method. Its rows, such as those of a sweep, get shades of its `colour`."""
    traces = [trace for panel in found.values() for trace in panel]
    labels = {trace.row: trace.label for trace in traces}
    styles = dict(zip(labels, _shades(colour, len(labels)), strict=True))
    curve_count = len({name for _, name in found})
    across = curve_count if 1 < curve_count <= MOST_ACROSS else PANELS_A_ROW  # which gives each data set a row
    grid = Grid([title for title, _ in found], [(labels[row], style) for row, style in styles.items()], across)

    def draw(canvas: "Canvas") -> None:
        for axes, ((_, name), panel) in zip(grid.panels(canvas), found.items(), strict=True):
            for trace in panel:
                _draw_trace(axes, trace, styles[trace.row])
            _value_axis(axes, np.concatenate([trace.values for trace in panel]))
            axes.set(xlabel="step", ylabel=short(name))
            axes.locator_params(axis="x", integer=True, nbins=4)
        grid.add_legend(canvas)

    caption = (
        f"The training curves of {first.base_label}, from each seed’s latest fit. A step is one logged value, and a "
        "long curve shows the means of stretches."
    )
    if any(trace.has_failed for trace in traces):
        caption += " Where a fit failed, that one is drawn."
    if any(np.isnan(trace.values).any() for trace in traces):
        caption += " A cross marks where a value first was not finite."
    return Figure(f"curves-{first.base_method}", caption, draw, grid.size(2.2))


def _interest(record: Record) -> tuple[bool, int]:
    return record.status == "failed", record.target


def _draw_trace(axes: "Axes", trace: Trace, style: dict[str, Any]) -> None:
    is_finite = np.isfinite(trace.values)
    axes.plot(trace.steps, trace.values, lw=1.0, alpha=0.85, marker="." if is_finite.sum() < 3 else "", **style)
    if not is_finite.all():
        step = trace.steps[~is_finite][0]
        axes.plot(step, 0.97, "X", color=style["color"], mec=INK, mew=0.5, transform=axes.get_xaxis_transform())


def _value_axis(axes: "Axes", values: np.ndarray) -> None:
    finite = values[np.isfinite(values)]
    if len(finite) and 0 < WIDE_RANGE * finite.min() < finite.max():
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        axes.locator_params(axis="y", nbins=4)
        axes.yaxis.set_major_formatter(plain_number)
    axes.grid(axis="y", color="0.92")


def _shades(colour: str, count: int) -> list[dict[str, Any]]:
    """Returns the colour itself for one line, and else styles from a light shade of it to a dark one."""
    from matplotlib.colors import LinearSegmentedColormap

    if count == 1:
        return [{"color": colour}]
    shade = LinearSegmentedColormap.from_list("shades", ["white", colour, "black"])
    levels = np.linspace(0.25, 0.9, count)
    return [{"color": shade(level), "linestyle": LINES[place % len(LINES)]} for place, level in enumerate(levels)]
