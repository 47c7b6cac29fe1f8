"""London: the hourly nitrogen dioxide at Marylebone Road, by quarter from 1998 to June 2005 (openair)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_quarters, survey_table

SOURCE = f"{GITHUB}/cran/openair/484984449516b0bbccaf78cac90fa48e6409ba51"
FILE = DataFile(
    "survey/london/mydata.rda",
    "f40da24c7855076874d04dfc13e612d53313d029fe3c24692bff73d19d92fc38",
    (f"{SOURCE}/data/mydata.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path).dropna(subset=["ws", "wd"])
    table = table[table["no2"] > 0].copy()
    moments = pd.to_datetime(table["date"], unit="s", utc=True)
    table["date"] = moments.dt.tz_convert("Europe/London").dt.tz_localize(None)
    table["time"] = in_quarters(table["date"])
    table["hour"] = table["date"].dt.hour
    table["weekday"] = table["date"].dt.day_name()
    table["wind_east"] = np.sin(np.radians(table["wd"]))
    table["wind_north"] = np.cos(np.radians(table["wd"]))
    return table


LONDON = survey_table(
    "london",
    read,
    [FILE],
    periods=30,
    target="no2",
    unit="ppb",
    numbers=["ws", "wind_east", "wind_north", "hour"],
    categories=["weekday"],
)
