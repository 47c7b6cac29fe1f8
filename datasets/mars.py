"""Mars: which of 24 things does an image from the rover Curiosity show? 15 periods (Stanboli and Wagstaff, 2017)."""

import hashlib
import io
import zipfile
import zlib
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from tdgbench import Column, DataFile, Domain, Recipe, Task

from ._frames import class_column, date_column
from ._wild import DINOV2, NETWORK, control, domains_of

LISTS = tuple(f"{part}-calibrated-shuffled.txt" for part in ("train", "val", "test"))
FIRST_DAYS = (3, 19, 21, 45, 65, 75, 94, 154, 172, 275, 413, 539, 568, 649, 809)
THINGS = (
    *("apxs", "apxs cal target", "chemcam cal target", "chemin inlet open", "drill", "drill holes", "drt front"),
    *("drt side", "ground", "horizon", "inlet", "mahli", "mahli cal target", "mastcam", "mastcam cal target"),
    *("observation tray", "portion box", "portion tube", "portion tube opening", "rems uv sensor", "rover rear deck"),
    *("scoop", "turret", "wheel"),
)
SUN = 22  # a label that no image has
FIRST_NOON = pd.Timestamp("2012-08-06 02:00")  # in UTC, on the Martian day of the landing, from which the files count
MARTIAN_DAY = pd.Timedelta(seconds=88_775)


def build(path: Path) -> list[Domain]:
    table = _labelled(path.read_bytes())
    day = table["path"].map(lambda name: int(PurePosixPath(name).name[:4]))
    period = pd.Series(np.searchsorted(FIRST_DAYS, day, "right") - 1)
    dates = (FIRST_NOON + day * MARTIAN_DAY).dt.floor("D")
    return domains_of(table["image"], table["label"] - (table["label"] > SUN), period, dates)


def checksum(content: bytes) -> str:
    """Of the labelled images, since the archive can be packed in many ways."""
    try:
        return hashlib.sha256(b"".join(_labelled(content)["image"])).hexdigest()
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError):
        return ""


def _labelled(content: bytes) -> pd.DataFrame:
    """In the order of the paths, which is that of the days."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        top = sorted((name for name in archive.namelist() if name.endswith(LISTS[0])), key=len)[0][: -len(LISTS[0])]
        lists = (pd.read_csv(archive.open(top + name), sep=r"\s+", names=["path", "label"]) for name in LISTS)
        table = pd.concat(lists).sort_values("path", ignore_index=True)
        return table.assign(image=[archive.read(top + name) for name in table["path"]])


MARS = Recipe(
    name="mars",
    label="Mars",
    task=Task("classification", (0,), THINGS, NETWORK),
    domain_count=len(FIRST_DAYS),
    build=build,
    files=(
        DataFile(
            "wild/mars/msl-images.zip",
            "38a4d56396c3efdff4cba350c9c8f38ea11f72207ed7f66e24858339ca7288e2",
            ("https://zenodo.org/records/1049137/files/msl-images.zip",),
            checksum=checksum,
        ),
    ),
    columns=(Column("image", "image", encoder=DINOV2), date_column(), class_column("label")),
    order=64,
    group="wild",
)
MARS_PIXELS = control(MARS)
