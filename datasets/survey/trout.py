"""Trout: the weight of a trout or salamander in Mack Creek, in 23 years from 1987 to 2019 (lterdatasampler)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_years, survey_table, within

SOURCE = f"{GITHUB}/cran/lterdatasampler/7dab1fad2871854918cee843bdd23720c2c4f75f"
FILE = DataFile(
    "survey/trout/and_vertebrates.rda",
    "0985e4c9d09554ffb3905d6b58d6508a622a4153dd2d5d7bb1ef9f5d67df4277",
    (f"{SOURCE}/data/and_vertebrates.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path).dropna(subset="length_1_mm")
    is_common = table["species"].isin(["Cutthroat trout", "Coastal giant salamander"])
    table = table[is_common & (table["year"] != 1998)].copy()
    table["log_length"] = np.log(table["length_1_mm"])
    table["log_weight"] = np.log(table["weight_g"])
    table["date"] = pd.to_datetime(table["sampledate"], unit="D")
    table["time"] = within(table["year"], in_years(table["date"]))
    return table


TROUT = survey_table(
    "trout",
    read,
    [FILE],
    periods=23,
    target="log_weight",
    unit="log g",
    numbers=["log_length"],
    categories=["species", "section", "reach", "unittype"],
)
