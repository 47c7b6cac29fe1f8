"""Lucas: a home's sale price in Lucas County, Ohio, by quarter from 1993 to September 1998 (spData)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_quarters, survey_table

SOURCE = f"{GITHUB}/cran/spData/05793643376e1b7d5ffa451eaf7a904123c5deec"
FILE = DataFile(
    "survey/lucas/house.rda",
    "8fa982f62450131478f9b2ea2fc419a24b2bc665197202fe75d17d2eeec435e2",
    (f"{SOURCE}/data/house.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    for name in ("frontage", "depth"):
        table[name] = table[name].where(table[name] > 0)
    table["log_price"] = np.log(table["price"])
    table["date"] = pd.to_datetime(table["sdate"].astype(int).astype(str), format="%y%m%d")
    table["time"] = in_quarters(table["date"])
    return table[table["date"] < "1998-10-01"]


LUCAS = survey_table(
    "lucas",
    read,
    [FILE],
    periods=23,
    target="log_price",
    unit="log $",
    numbers=["yrbuilt", "TLA", "beds", "baths", "halfbaths", "frontage", "depth", "garagesqft", "rooms", "lotsize"],
    categories=["stories", "wall", "garage"],
)
