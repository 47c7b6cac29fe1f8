"""A cell of an image column, a path or a file's bytes, as a picture."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.errors import TdgError

if TYPE_CHECKING:
    from PIL.Image import Image

Cell = str | bytes
THUMBNAIL_SIDE = 16
MOST_BYTES = 200_000_000


class UnreadableImage(TdgError):
    def __init__(self, cell: Cell, cause: str) -> None:
        super().__init__(f"the image {cell} {cause}" if isinstance(cell, str) else f"the image {cause}")
        self.cell = cell


def content_of(cell: Cell) -> bytes:
    if isinstance(cell, bytes):
        return cell
    try:
        if not Path(cell).is_file():
            raise UnreadableImage(cell, "is not a file on this machine")
        if Path(cell).stat().st_size > MOST_BYTES:
            raise UnreadableImage(cell, f"has more than the limit of {MOST_BYTES:,} bytes")
        return Path(cell).read_bytes()
    except OSError as error:
        raise UnreadableImage(cell, f"cannot be read ({error.strerror})") from None


def picture(cell: Cell) -> "Image":
    """In colour, as a viewer shows it: upright, and on white where it is transparent."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    content = content_of(cell)
    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(content), formats=_plain_formats()))
        if image.mode.startswith("I"):  # 16 bits, which a conversion would cut off at white
            image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image.convert("RGB")
    except UnidentifiedImageError:
        raise UnreadableImage(cell, "is in no format that can be read; save it as JPEG or PNG") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableImage(cell, f"is damaged or too large ({error})") from None


def thumbnails(cells: Sequence[Cell]) -> np.ndarray:
    """(cells, 3 · side²): what an image is without an encoder."""
    size = (THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    return np.array([np.asarray(picture(cell).resize(size), np.float32).ravel() / 255 for cell in cells])


def _plain_formats() -> list[str]:
    """Pillow hands PostScript to another program."""
    from PIL import Image

    return sorted(set(Image.registered_extensions().values()) & set(Image.OPEN) - {"EPS"})
