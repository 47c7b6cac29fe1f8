"""Inspections: a New York restaurant's band at a routine inspection, by quarter from 2013 to 2015 (mdsr)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_quarters, survey_table

SOURCE = f"{GITHUB}/cran/mdsr/ea526abaa756e9f715df8e2849a65b1836fa16d9"
FILE = DataFile(
    "survey/inspections/Violations.rda",
    "35082c7bf7d5d90301431cf62c3cf6ef91ba12ccc3633e35799995d4122517f5",
    (f"{SOURCE}/data/Violations.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table = table[(table["inspection_type"] == "Cycle Inspection / Initial Inspection") & (table["score"] >= 0)]
    # The file has a row for each violation. An inspection keeps the one with the highest score.
    table = table.sort_values(["camis", "inspection_date", "score"])
    table = table.drop_duplicates(["camis", "inspection_date"], keep="last").copy()
    restaurants = table.groupby("camis")
    table["last_score"] = restaurants["score"].shift()
    table["days_since"] = (restaurants["inspection_date"].diff() / 86_400).round()
    table["boro"] = table["boro"].where(table["boro"] != "Missing")
    table["band"] = pd.cut(table["score"], [-1, 13, 27, 999], labels=["A", "B", "C"]).astype(str)
    table["date"] = pd.to_datetime(table["inspection_date"], unit="s")
    table["time"] = in_quarters(table["date"])
    table["group"] = table["camis"]  # A later row's `last_score` is an earlier row's label.
    return table[table["date"].dt.year.between(2013, 2015)]


INSPECTIONS = survey_table(
    "inspections",
    read,
    [FILE],
    periods=12,
    target="band",
    classes=("A", "B", "C"),
    numbers=["last_score", "days_since"],
    categories=["boro", "zipcode", "cuisine_code"],
)
