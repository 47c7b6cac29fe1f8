"""The look that all figures share. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import Any

from tdgbench.analysis.score_table import Entry
from tdgbench.reports.blocks import one_line

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#333333")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
LINES = ("-", "--", ":")
INK = "#222222"
LONGEST_LABEL = 28
PLUG_IN = 3  # the index of the colour that a user's own method always has

Looks = Mapping[str, dict[str, Any]]  # arguments of `Axes.plot`, by row

RC_PARAMS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.5",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 150,
    "text.parse_math": False,  # a user's dollar signs stay text
    "figure.constrained_layout.hspace": 0.05,
    "figure.constrained_layout.wspace": 0.04,
}


def look(index: int) -> dict[str, Any]:
    """Arguments of `Axes.plot` for the series of that index. No two of the first 56 share both colour and marker."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": LINES[index // len(COLOURS) % len(LINES)],
    }


def looks_of(entries: Iterable[Entry], plug_ins: Collection[str] = ()) -> Looks:
    """Returns a look for each row. The first of the `plug_ins` has a colour that no other method gets.

    A plug-in's rows, such as those of a sweep, share its colour and differ in their markers.
    """
    rows = {entry.row: entry for entry in entries}
    free = (index for index in count() if not plug_ins or index % len(COLOURS) != PLUG_IN)
    colours: dict[str, str] = {}  # by method
    looks = {}
    for place, row in enumerate(row for row in rows if row in plug_ins):
        method = rows[row].first.method
        if method not in colours:
            colours[method] = look(next(free) if colours else PLUG_IN)["color"]
        looks[row] = {"color": colours[method], "marker": MARKERS[(PLUG_IN + place) % len(MARKERS)], "linestyle": "-"}
    return looks | {row: look(next(free)) for row in rows if row not in plug_ins}


def emphasis(entry: Entry, marker_size: float) -> dict[str, Any]:
    """Returns further arguments of `Axes.plot`, which draw a featured method larger and on top."""
    if entry.featured:
        return {"markersize": 1.3 * marker_size, "linewidth": 2.4, "zorder": 4}
    return {"markersize": marker_size, "linewidth": 1.2, "zorder": 3}


def short(label: str) -> str:
    line = one_line(label)
    return line if len(line) <= LONGEST_LABEL else f"{line[: LONGEST_LABEL - 1]}…"


def plain_number(value: float, position: float | None = None) -> str:
    """A tick's label, with no exponent or offset."""
    return f"{round(value, 10):z,.10g}"
