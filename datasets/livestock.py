"""Livestock: animals slaughtered in Australia by kind and state, by month from 2000 to 2018 (R package tsibbledata)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from ._frames import RDATASETS
from ._panels import panel

FILE = DataFile(
    "panel/aus_livestock.csv",
    "b79082a9bba4e6aef97516e6dc98fff2556ce22c765a1c81ac08251e4c2f8557",
    (f"{RDATASETS}/tsibbledata/aus_livestock.csv",),
)


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    table["date"] = pd.to_datetime(table["Month"], format="%Y %b")
    return table[table["date"].dt.year >= 2000]


LIVESTOCK = panel(
    "livestock",
    read,
    FILE,
    entity=["Animal", "State"],
    every="month",
    target="Count",
    domain_count=228,
    label="Livestock",
    unit="animals",
    order=52,
)
