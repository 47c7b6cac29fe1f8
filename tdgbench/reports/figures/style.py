"""The look that all figures share. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

from tdgbench.reports.blocks import one_line

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#333333")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
LINES = ("-", "--", ":")
INK = "#222222"
LONGEST_LABEL = 28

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


def short(label: str) -> str:
    line = one_line(label)
    return line if len(line) <= LONGEST_LABEL else f"{line[: LONGEST_LABEL - 1]}…"


def plain_number(value: float, position: float | None = None) -> str:
    """A tick's label, with no exponent or offset."""
    return f"{round(value, 10):z,.10g}"
