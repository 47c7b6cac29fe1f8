"""Force: which kind of force did the Minneapolis police use? By quarter from 2016 to June 2021 (openintro)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import hour_of_day, in_quarters, survey_table

SOURCE = f"{GITHUB}/cran/openintro/7593731d25102625362da30a655b9f36e7880a21"
FILE = DataFile(
    "survey/force/mn_police_use_of_force.rda",
    "a61bc1d9dd31cf5c4481af5130a5f8a74b0270c35ce09cbe49eeabfeb236eaee",
    (f"{SOURCE}/data/mn_police_use_of_force.rda",),
)
KINDS = {"Bodily Force": "bodily", "Chemical Irritant": "chemical", "Taser": "taser"}


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table = table[table["force_type"].fillna("") != ""].copy()
    table["force"] = table["force_type"].map(KINDS).fillna("other")
    table["age"] = table["age"].where(table["age"] > 0)
    table["problem"] = table["problem"].str.strip()
    table["date"] = pd.to_datetime(table["response_datetime"].str[:19], format="%Y/%m/%d %H:%M:%S")
    table["time"] = in_quarters(table["date"])
    table["clock"] = hour_of_day(table["date"])
    table["weekday"] = table["date"].dt.day_name()
    table["group"] = table["date"]  # One incident has several rows, all at the time of the response.
    return table[(table["date"] >= "2016") & (table["date"] < "2021-07")]


FORCE = survey_table(
    "force",
    read,
    [FILE],
    periods=22,
    target="force",
    classes=("bodily", "chemical", "other", "taser"),
    numbers=["age", "clock"],
    categories=["weekday", "problem", "is_911_call", "sex", "precinct", "neighborhood"],
)
