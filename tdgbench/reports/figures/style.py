"""The look that all figures share. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count
from typing import Any

from tdgbench.analysis.score_table import Entry
from tdgbench.grouping import grouped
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
    """Returns a look for each row. The first of the rows in `plug_ins` has a colour that no other method gets.

    A method's rows, such as those of a sweep, share its colour and differ in their markers.
    """
    rows = {entry.row: entry for entry in entries}
    in_order = sorted(rows, key=lambda row: row not in plug_ins)
    indices: Iterator[int] = count()
    if plug_ins:
        indices = chain([PLUG_IN], (index for index in count() if index % len(COLOURS) != PLUG_IN))
    looks = {}
    for variants in grouped(in_order, lambda row: rows[row].first.base_method).values():
        index = next(indices)
        for place, row in enumerate(variants):
            looks[row] = look(index) | {"marker": MARKERS[(index + place) % len(MARKERS)]}
    return looks


def emphasis(entry: Entry, marker_size: float) -> dict[str, Any]:
    """Returns further arguments of `Axes.plot`, which draw a featured method larger and on top."""
    if entry.featured:
        return {"markersize": 1.3 * marker_size, "linewidth": 2.4, "zorder": 4}
    return {"markersize": marker_size, "linewidth": 1.2, "zorder": 3}


def short(label: str, longest: int = LONGEST_LABEL) -> str:
    line = one_line(label)
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def plain_number(value: float, position: float | None = None) -> str:
    """A tick's label, with no exponent or offset."""
    return f"{round(value, 10):z,.10g}"
