"""The look that all figures share. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#333333")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
LINES = ("-", "--", ":")


def look(index: int) -> dict[str, Any]:
    """Arguments of `Axes.plot` for the series of that index. No two of the first 56 share both colour and marker."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": LINES[index // len(COLOURS) % len(LINES)],
    }
