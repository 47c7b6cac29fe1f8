"""Flights: does a flight from New York arrive 15 minutes late or more? By month of 2013 (BTS; openintro)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_months, survey_table

SOURCE = f"{GITHUB}/cran/openintro/7593731d25102625362da30a655b9f36e7880a21"
FILE = DataFile(
    "survey/flights/nycflights.rda",
    "a986e1421d7270abfdc74fdadf1e276d87fbfd179f3390fc8a8b8f519d1437b0",
    (f"{SOURCE}/data/nycflights.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    # The file's `hour` and `minute` are those of the actual departure, and would give the delay away.
    departed = table["dep_time"] // 100 * 60 + table["dep_time"] % 100
    table["planned"] = (departed - table["dep_delay"]) % 1440 / 60
    table["late"] = table["arr_delay"] >= 15
    days = pd.to_datetime(table[["year", "month", "day"]])
    table["date"] = days + pd.to_timedelta((60 * table["planned"]).round(), unit="min")
    table["time"] = in_months(table["date"])
    table["weekday"] = days.dt.day_name()
    table["group"] = days  # A day's flights share its weather.
    return table


FLIGHTS = survey_table(
    "flights",
    read,
    [FILE],
    periods=12,
    target="late",
    classes=("no", "yes"),
    numbers=["planned", "distance"],
    categories=["weekday", "carrier", "origin", "dest"],
)
