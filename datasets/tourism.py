"""Tourism: overnight trips in Australia by region and purpose, by quarter from 1998 to 2017 (R package tsibble)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from ._frames import RDATASETS
from ._panels import panel

FILE = DataFile(
    "panel/tourism.csv",
    "80fea92d524abad94e0957a9c79de72ee9f265f02732bb5f696ff0d1093f10e3",
    (f"{RDATASETS}/tsibble/tourism.csv",),
)


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    return table.assign(date=pd.PeriodIndex(table["Quarter"].str.replace(" ", ""), freq="Q").start_time)


TOURISM = panel(
    "tourism",
    read,
    FILE,
    entity=["Region", "Purpose"],
    every="quarter",
    target="Trips",
    domain_count=80,
    label="Tourism",
    unit="1,000 trips",
    order=51,
)
