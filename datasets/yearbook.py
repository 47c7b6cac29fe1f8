"""Yearbook: 32 x 32 school portraits, in two classes, 1930 to 2013 (Ginosar et al.; Yao et al., 2022)."""

import hashlib
from pathlib import Path

import numpy as np

from tdgbench import Backbone, Column, DataFile, Domain, Recipe, Task, TdgError

from ._frames import class_column, pixel_columns

YEARS = range(1930, 2014)
SHAPE = (1, 32, 32)
BLAKE2B = (
    "5199f73c0935b9ae874e0b5bfd444379a7993d7b58b948d591925e42a0dfdd84"
    "db6e940ff5e42409afd682da986feac88fe66e37d5c04dcfd3bec9c8b5354243"
)


def build(path: Path) -> list[Domain]:
    """A year has the rows of both of Wild-Time's random parts."""
    try:
        import h5py
    except ImportError:
        raise TdgError("yearbook is an HDF5 file, which needs a further package: pip install h5py") from None
    domains = []
    with h5py.File(path) as file:
        for year in YEARS:
            parts = [file[str(year)][part] for part in ("train", "test")]
            images, labels = (np.concatenate([part[name][()] for part in parts]) for name in ("images", "labels"))
            x = images.reshape(len(labels), *SHAPE).astype(np.float32) / (255 if images.dtype.kind in "iu" else 1)
            domains.append(Domain(x, labels.reshape(-1).astype(np.int64), float(year)))
    return domains


YEARBOOK = Recipe(
    name="yearbook",
    label="Yearbook",
    task=Task("classification", SHAPE, (0, 1), Backbone((32,), channels=(32, 32, 32, 32), batch_norm=True)),
    domain_count=len(YEARS),
    build=build,
    files=(
        DataFile(
            "wild/yearbook/yearbook.hdf5",
            BLAKE2B,
            ("https://drive.google.com/u/0/uc?id=16lPT5DS3tz0XWnBuP8C-8zBnK0bwK7eX&export=download",),
            checksum=lambda content: hashlib.blake2b(content).hexdigest(),
        ),
    ),
    columns=(Column("year", role="time"), *pixel_columns(32), class_column("label")),
    scaling="none",
    order=65,
    origin=YEARS.index(1970),  # as in Wild-Time's Eval-Fix
    on_request=True,
)
