"""Shots: is a shot made in a game of the Los Angeles Lakers? By week of the season 2008-09 (lubridate)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import survey_table

SOURCE = f"{GITHUB}/cran/lubridate/7c1d777ffb5e7062c209055aad92629dc4da2c4a"
FILE = DataFile(
    "survey/shots/lakers.rda",
    "55d932f6806d93f868279eadc13e4e732e7f7168706dc6a5522dc98cdc793c0f",
    (f"{SOURCE}/data/lakers.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table = table[table["etype"] == "shot"].copy()
    is_laker = table["team"] == "LAL"
    table["seconds_left"] = 60 * table["time"].str[:2].astype(int) + table["time"].str[3:5].astype(int)
    table["at_home"] = is_laker == (table["game_type"] == "home")
    table["quarter"] = table["period"]
    table["three"] = table["type"] == "3pt"
    table["shooter"] = table["player"].where(is_laker, "opponent")
    table["made"] = table["result"] == "made"
    table["date"] = pd.to_datetime(table["date"].astype(int).astype(str), format="%Y%m%d")
    table["time"] = (table["date"] - pd.Timestamp("2008-10-27")) / pd.Timedelta(days=7)
    return table[table["date"] < "2009-04-13"]


SHOTS = survey_table(
    "shots",
    read,
    [FILE],
    periods=24,
    target="made",
    classes=("no", "yes"),
    numbers=["x", "y", "seconds_left", "quarter", "at_home", "three"],
    categories=["shooter"],
)
