"""Parking: cars in 30 car parks in Birmingham, about every half hour for 11 weeks of 2016 (Stolfi; UCI 482)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from ._frames import GITHUB
from ._panels import panel

COMMIT = "a6e75afb82d13e7abb46deade3669c4106b3d636"
FILE = DataFile(
    "panel/parking_birmingham.csv",
    "f1e28b9c697769a1a05cd20148241b60b1a73fee4907611163efc6fd9d12770a",
    (f"{GITHUB}/automl/Drift-Resilient_TabPFN/{COMMIT}/tabpfn/datasets/data/parking_birmingham.csv",),
)
UNFINISHED_WEEK = "2016-12-19"


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, parse_dates=["LastUpdated"]).drop_duplicates().rename(columns={"LastUpdated": "date"})
    return table[(table["Occupancy"] >= 0) & (table["date"] < UNFINISHED_WEEK)]


PARKING = panel(
    "parking",
    read,
    FILE,
    entity=["SystemCodeNumber"],
    every="week",
    target="Occupancy",
    domain_count=11,
    final=3,
    numbers=["Capacity"],
    label="Parking",
    unit="cars",
    order=58,
)
