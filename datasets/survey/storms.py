"""Storms: the change of an Atlantic storm's wind in 24 hours, by two years from 1977 to 2024 (NOAA; dplyr)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_years, survey_table

SOURCE = f"{GITHUB}/cran/dplyr/08b2d303ceb4d5364615c18c9f2e06ff72a6c6bb"
FILE = DataFile(
    "survey/storms/storms.rda",
    "e36b5bf4204126de9bfb9dcd4148797482c461df16163b63364120d3476ab75b",
    (f"{SOURCE}/data/storms.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["date"] = pd.to_datetime(table[["year", "month", "day", "hour"]])
    table = table[table["hour"] % 6 == 0].drop_duplicates(["name", "date"]).copy()
    for name in ("wind", "pressure", "lat", "long"):
        table[f"{name}_12h"] = table[name] - _hours_later(table, name, -12)
    table["wind_change"] = _hours_later(table, "wind", 24) - table["wind"]
    table["day_of_year"] = table["date"].dt.day_of_year
    table["time"] = (in_years(table["date"]) - 1977) / 2
    table["group"] = table["name"] + table["year"].astype(str)  # A later fix's inputs hold an earlier one's label.
    return table[table["year"] >= 1977]


def _hours_later(table: pd.DataFrame, name: str, hours: int) -> np.ndarray:
    """Return the column's value at the same storm's fix so many hours after each row, or NaN."""
    later = pd.MultiIndex.from_arrays([table["name"], table["date"] + pd.Timedelta(hours=hours)])
    return table.set_index(["name", "date"])[name].reindex(later).to_numpy()


STORMS = survey_table(
    "storms",
    read,
    [FILE],
    periods=24,
    target="wind_change",
    unit="knots",
    numbers=["lat", "long", "wind", "pressure", "day_of_year", "wind_12h", "pressure_12h", "lat_12h", "long_12h"],
    categories=["status"],
)
