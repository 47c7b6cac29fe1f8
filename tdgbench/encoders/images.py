"""A cell of an image column as a picture. The cell is a path, a file's bytes or a data URI."""

import contextlib
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.encoders import depth, inline
from tdgbench.encoders.depth import PixelRange
from tdgbench.errors import TdgError

if TYPE_CHECKING:
    from PIL.Image import Image

Cell = str | bytes
THUMBNAIL_SIDE = 16
MOST_BYTES = 200_000_000
SAMPLE_IMAGES = 200  # that show a column's pixel range


class UnreadableImage(TdgError):
    def __init__(self, cell: Cell, cause: str) -> None:
        if isinstance(cell, str) and not inline.is_inline(cell):
            super().__init__(f"the image {cell} {cause}")
        else:
            super().__init__(f"the image {cause}")
        self.cell = cell


def content_of(cell: Cell) -> bytes:
    if isinstance(cell, bytes):
        return cell
    if inline.is_inline(cell):
        try:
            return inline.decoded(cell)
        except ValueError:
            raise UnreadableImage(cell, "is not valid base64, and may have been cut short") from None
    try:
        if not Path(cell).is_file():
            raise UnreadableImage(cell, "is not a file on this machine")
        if Path(cell).stat().st_size > MOST_BYTES:
            raise UnreadableImage(cell, f"has more than the limit of {MOST_BYTES:,} bytes")
        return Path(cell).read_bytes()
    except OSError as error:
        raise UnreadableImage(cell, f"cannot be read ({error.strerror})") from None


def picture(cell: Cell, pixel_range: PixelRange | None = None) -> "Image":
    """Return the image in 8-bit colour, as a viewer shows it: upright, and on white where it is transparent."""
    from PIL import Image

    with _opened(cell) as image:
        if depth.is_deep(image):
            pixel_range = pixel_range or depth.full_range(image)
            image = _shown(cell, image, pixel_range)
        else:
            image = _upright(image)
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image.convert("RGB")


def thumbnails(pictures: Iterable["Image"]) -> np.ndarray:
    """Return (pictures, 3 · side²) values from 0 to 1, which is what an image is without an encoder."""
    size = (THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    return np.array([np.asarray(image.resize(size), np.float32).ravel() / 255 for image in pictures])


def is_deep(cell: Cell) -> bool:
    """Return whether the image has more than 8 bits a value. Only its header is decoded."""
    with _opened(cell) as image:
        return depth.is_deep(image)


def pixel_range_of(cells: Sequence[Cell]) -> PixelRange | None:
    """Return the range that the images of more than 8 bits use, or None if there are none."""
    deep = [cell for cell in cells if is_deep(cell)]
    if not deep:
        return None
    # The same draw each time. Every nth image could all be of one class.
    drawn = np.random.default_rng(0).permutation(len(deep))[:SAMPLE_IMAGES]
    return depth.range_in_use(_values(deep[index]) for index in drawn)


def _shown(cell: Cell, image: "Image", pixel_range: PixelRange) -> "Image":
    from PIL import Image

    shown = Image.fromarray(depth.in_8_bits(_values(cell), pixel_range))
    if "A" in image.mode:
        shown.putalpha(_upright(image).getchannel("A"))
    return shown


def _values(cell: Cell) -> np.ndarray:
    """Return a deep image's values, upright, as (height, width) or (height, width, 3)."""
    with _opened(cell) as image:
        values = np.asarray(_upright(image), np.float64)
        if depth.is_unsigned(image):
            values %= 2**32
    if values.ndim == 2:
        return values
    with _opened(cell) as image:
        low_bytes = np.asarray(_upright(image))[..., :3] if depth.select_low_bytes(image) else 0
    return 256 * values[..., :3] + low_bytes


def _upright(image: "Image") -> "Image":
    from PIL import ImageOps

    image.load()
    with contextlib.suppress(Exception):  # a viewer shows a picture whose EXIF block is damaged in any way
        ImageOps.exif_transpose(image, in_place=True)
    return image


@contextlib.contextmanager
def _opened(cell: Cell) -> Iterator["Image"]:
    from PIL import Image, UnidentifiedImageError

    content = content_of(cell)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of damaged metadata
            image = Image.open(io.BytesIO(content), formats=inline.plain_formats())
            if depth.is_misread(image):
                raise UnreadableImage(cell, "has a plane of 16 bits for each colour; save it as PNG")
            yield image
    except UnidentifiedImageError:
        raise UnreadableImage(cell, "is in no format that can be read; save it as JPEG or PNG") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableImage(cell, f"is damaged or too large ({error})") from None
