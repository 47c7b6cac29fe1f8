"""Images with more than 8 bits a value, such as those of microscopes and thermal cameras.

Their files do not say which values are black and white: 12 bits are often stored in 16, and floats have any range.
Stretching each image by itself would make dark and bright ones alike, so all the images of a column share one range.
"""

import math
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

PixelRange = tuple[float, float]  # the values that are black and white
SATURATED_PERCENT = 0.1  # of an image's values at each end, so that a few hot pixels do not set the range
_SIXTEEN_BIT_COLOUR = re.compile(r"(RGB[AX]?|LA);16([BLN])")  # as Pillow names a file's layout
# These are TIFF tags.
_BITS_PER_SAMPLE = 258
_PLANAR_CONFIGURATION = 284
_SAMPLE_FORMAT = 339


def is_deep(image: "Image") -> bool:
    """Return whether an image that is not yet loaded has more than 8 bits a value."""
    return image.mode.startswith(("I", "F")) or _sixteen_bit_colour(image) is not None


def is_misread(image: Any) -> bool:
    """Return whether it is an uncompressed TIFF with a 16-bit plane for each colour, which Pillow takes for 8 bits."""
    tags = getattr(image, "tag_v2", {})
    has_planes = tags.get(_PLANAR_CONFIGURATION) == 2 and len(image.getbands()) > 1
    return has_planes and max(tags.get(_BITS_PER_SAMPLE, [8])) > 8 and not is_deep(image)


def is_unsigned(image: Any) -> bool:
    """Return whether it is a TIFF of unsigned 32-bit numbers, which Pillow takes for signed ones."""
    return image.mode == "I" and image.format == "TIFF" and image.tag_v2.get(_SAMPLE_FORMAT, (1,)) == (1,)


def full_range(image: "Image") -> PixelRange:
    """Return the range that Pillow's conventions give a deep image, for when its column has none."""
    return (0, 2**8) if image.mode == "F" else (0, 2**16)


def range_in_use(images: Iterable[np.ndarray]) -> PixelRange:
    """Return a range that holds these images' values, and at most about twice what they need.

    Its ends are rounded outwards, so that it is a property of the camera more than of the sample: images of 12 bits
    give (0, 4096), and floats up to 1 give (0, 1).
    """
    lows, highs = [], []
    for values in images:
        finite = values[np.isfinite(values)]
        if finite.size:
            low, high = np.percentile(finite, [SATURATED_PERCENT, 100 - SATURATED_PERCENT])
            lows.append(float(low))
            highs.append(float(high))
    low, high = min(lows, default=0.0), max(highs, default=0.0)
    if low == high:
        return low, low + max(abs(low), 1.0)
    step = 2.0 ** math.ceil(math.log2(high - low)) / 4
    return step * math.floor(low / step), step * math.ceil(high / step)


def in_8_bits(values: np.ndarray, pixel_range: PixelRange) -> np.ndarray:
    """Return the values from 0 to 255. One beyond the range is black or white, and NaN is black."""
    black, white = pixel_range
    scaled = 256 * (values - black) / (white - black)
    return np.nan_to_num(scaled).clip(0, 255).astype(np.uint8)


def select_low_bytes(image: Any) -> bool:
    """Make a 16-bit colour image that is not yet loaded give each value's low byte, and return whether it can.

    Pillow has no mode for such colour, and keeps the high bytes alone. Told the other byte order, it keeps the others.
    """
    layout = _sixteen_bit_colour(image)
    if layout is None or layout[1] == "LA":
        return False
    is_big_endian = layout[2] == "B" or (layout[2] == "N" and sys.byteorder == "big")
    swapped = f"{layout[1]};16{'L' if is_big_endian else 'B'}"
    image.tile = [
        tile._replace(args=swapped if isinstance(tile.args, str) else (swapped, *tile.args[1:])) for tile in image.tile
    ]
    return True


def _sixteen_bit_colour(image: Any) -> re.Match[str] | None:
    if not image.tile:
        return None
    arguments = image.tile[0][3]
    layout = arguments[0] if isinstance(arguments, tuple) and arguments else arguments
    return _SIXTEEN_BIT_COLOUR.fullmatch(str(layout))
