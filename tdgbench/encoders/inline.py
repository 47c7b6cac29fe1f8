"""Images that a table holds itself, not by their paths.

A table's cells are text. So an image's bytes become a data URI (RFC 2397), which a CSV or JSON file can also hold.
"""

import base64
import contextlib
import io
import re
from typing import Any

import pandas as pd

SAMPLE_CELLS = 20  # that show whether a column of bytes holds images
_START = re.compile(r"data:[\w/+.-]*;base64,")


def is_inline(cell: str) -> bool:
    return bool(_START.match(cell))


def decoded(cell: str) -> bytes:
    """Return the bytes of a data URI. It raises ValueError for one that is cut short."""
    return base64.b64decode(cell.partition(",")[2])


def with_inline_images(cells: pd.Series) -> pd.Series:
    """Return a column of images' bytes as data URIs, and any other column as it is."""
    if cells.dtype != object and not isinstance(cells.dtype, pd.ArrowDtype):
        return cells
    sample = cells.dropna().iloc[:SAMPLE_CELLS]
    if not any(_is_record(cell) or _is_image(cell) for cell in sample):
        return cells
    return pd.Series([_as_text(cell) for cell in cells], cells.index, object)


def plain_formats() -> list[str]:
    """Return the formats that Pillow reads by itself. It would hand PostScript to another program."""
    from PIL import Image

    return sorted(set(Image.registered_extensions().values()) & set(Image.OPEN) - {"EPS"})


def _is_record(cell: Any) -> bool:
    """Hugging Face's data sets store an image as a record of its bytes and its path, of which one may be empty."""
    return isinstance(cell, dict) and cell.keys() == {"bytes", "path"}


def _is_image(cell: Any) -> bool:
    if not isinstance(cell, bytes | bytearray):
        return False
    from PIL import Image

    with contextlib.suppress(OSError, ValueError, Image.DecompressionBombError):
        Image.open(io.BytesIO(cell), formats=plain_formats())
        return True
    return False


def _as_text(cell: Any) -> Any:
    if _is_record(cell):
        cell = cell["bytes"] or cell["path"]
    if not isinstance(cell, bytes | bytearray):
        return cell
    return f"data:;base64,{base64.b64encode(cell).decode()}" if cell else None
