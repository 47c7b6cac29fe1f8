"""Figures as PNG and PDF: the same bytes for the same figure, whatever the user's matplotlib settings are."""

import io
import warnings

import matplotlib.figure
import matplotlib.style

from tdgbench.reports.blocks import Figure
from tdgbench.reports.figures.style import RC_PARAMS

METADATA = {"png": {"Software": None}, "pdf": {"Creator": None, "Producer": None, "CreationDate": None}}


def draw(figure: Figure) -> dict[str, bytes]:
    """The file's content by suffix. It does not use pyplot, so no window opens and no backend is chosen."""
    files = {}
    with matplotlib.style.context(["default", RC_PARAMS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # such a character is drawn as a box
        canvas = matplotlib.figure.Figure(figure.size, dpi=RC_PARAMS["savefig.dpi"], layout="constrained")
        figure.draw(canvas)
        if engine := canvas.get_layout_engine():  # lay out once, not once for each file
            engine.execute(canvas)
            canvas.set_layout_engine(None)
        for suffix, metadata in METADATA.items():
            buffer = io.BytesIO()
            canvas.savefig(buffer, format=suffix, metadata=metadata)
            files[suffix] = buffer.getvalue()
    return files
