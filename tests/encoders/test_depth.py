"""Images of more than 8 bits a value."""

import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.TiffImagePlugin import PLANAR_CONFIGURATION, SAMPLEFORMAT

from tdgbench import Column, Dataset, Domain, Task, TdgError
from tdgbench.encoders.depth import in_8_bits, range_in_use
from tdgbench.encoders.images import picture, pixel_range_of
from tdgbench.encoders.vectors import vectors_of, with_vectors

SHADES = np.linspace(0, 1, 64).reshape(8, 8)


def saved(values, kind):
    content = io.BytesIO()
    Image.fromarray(values).save(content, kind)
    return content.getvalue()


def colour_png(values):
    """Return a PNG of 16-bit red, green and blue, which Pillow cannot write."""
    height, width, _ = values.shape
    header = struct.pack(">IIBBBBB", width, height, 16, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    content = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"):
        content += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return content


def retagged(content, tag, old, new):
    """Return a TIFF with another value for a tag of one 16-bit number, for layouts that Pillow cannot write."""
    return content.replace(struct.pack("<HHIH", tag, 3, 1, old), struct.pack("<HHIH", tag, 3, 1, new))


def unsigned_tiff(values):
    return retagged(saved(values.astype(np.uint32).view(np.int32), "TIFF"), SAMPLEFORMAT, 2, 1)


# Each makes a file from shades between 0 and 1.
CAMERAS = {
    "12 bits in 16": lambda shades: saved((4095 * shades).astype(np.uint16), "PNG"),
    "16 bits": lambda shades: saved((65535 * shades).astype(np.uint16), "TIFF"),
    "10 bits of colour in 16": lambda shades: colour_png(np.dstack([1023 * shades] * 3)),
    "small numbers in 32 bits": lambda shades: saved((255 * shades).round().astype(np.int32), "TIFF"),
    "large numbers in 32 bits": lambda shades: saved(((2**31 - 1) * shades).astype(np.int32), "TIFF"),
    "all 32 bits": lambda shades: unsigned_tiff((2**32 - 1) * shades),
    "signed numbers": lambda shades: saved((2047 * shades - 1024).astype(np.int32), "TIFF"),
    "floats up to 1": lambda shades: saved(shades.astype(np.float32), "TIFF"),
    "kelvins": lambda shades: saved((288 + 32 * shades).astype(np.float32), "TIFF"),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_dark_and_a_bright_image_keep_their_shades(camera):
    shades = [0.3 * SHADES, 0.6 + 0.4 * SHADES]
    cells = [CAMERAS[camera](image) for image in shades]
    pixel_range = pixel_range_of(cells)
    for cell, expected in zip(cells, shades, strict=True):
        np.testing.assert_allclose(np.asarray(picture(cell, pixel_range))[..., 1], 255 * expected, atol=1.5)


def test_a_layout_that_pillow_would_misread_is_refused():
    interleaved = saved(np.zeros((2, 2, 3), np.uint8), "TIFF")
    deep = interleaved.replace(struct.pack("<HHH", 8, 8, 8), struct.pack("<HHH", 16, 16, 16))
    with pytest.raises(TdgError, match="has a plane of 16 bits for each colour"):
        picture(retagged(deep, PLANAR_CONFIGURATION, 1, 2))


def test_a_hot_pixel_or_a_gap_does_not_set_the_range():
    values = np.linspace(0, 4095, 10_000)
    values[:3] = [65535, np.nan, np.inf]
    assert range_in_use([values]) == (0, 4096)
    assert in_8_bits(values[:3], (0, 4096)).tolist() == [255, 0, 255]


@given(st.floats(-1e6, 1e6, width=32), st.floats(0, 1e6, width=32))
def test_the_range_holds_the_values_and_they_fill_much_of_it(low, span):
    high = float(np.float32(low + span))
    black, white = range_in_use([np.array([low]), np.array([high])])
    assert black <= low <= high <= white
    assert black < white
    assert low == high or white - black <= 2 * (high - low)


def test_images_of_8_bits_are_not_stretched():
    dark = saved(np.full((2, 2), 10, np.uint8), "PNG")
    assert pixel_range_of([dark]) is None
    assert np.asarray(picture(dark, (0, 64))).max() == 10


def test_a_data_sets_images_share_one_range_unless_its_column_gives_another():
    cells = np.array([CAMERAS["12 bits in 16"](np.full((2, 2), shade)) for shade in (0, 0.25, 1)], object)
    rows = [Domain(np.empty((3, 0)), np.arange(3.0), float(time), texts={"scan": cells}) for time in range(3)]
    for given_range, shades in [(None, [0, 0.25, 1]), ((0, 8192), [0, 0.125, 0.5])]:
        column = Column("scan", "image", pixel_range=given_range)
        data = Dataset("scans", rows, Task("regression", (0,)), columns=(column,))
        np.testing.assert_allclose(with_vectors(data, "cpu").domains[0].vectors["scan"][:, 0], shades, atol=0.01)


def test_a_model_that_knows_no_range_reads_all_16_bits_and_says_so(capsys):
    cells = np.array([saved(np.full((2, 2), 2**15, np.uint16), "PNG")], object)
    assert vectors_of(Column("scan", "image"), cells, [1], "cpu")[0, 0] == pytest.approx(128 / 255)
    assert "knows no range" in " ".join(capsys.readouterr().err.split())
