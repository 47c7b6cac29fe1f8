"""Rain: will it rain tomorrow at an Australian weather station? By year from 2009 to 2025 (Williams's rattle)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_years, survey_table

SOURCE = f"{GITHUB}/cran/rattle/bf78d23bc485a630f89291668d39a1965584e6d1"
FILE = DataFile(
    "survey/rain/weatherAUS.RData",
    "0440c2497a575b9815afb63f16a2866466839a56beeeb74eaf0c80faee366c81",
    (f"{SOURCE}/data/weatherAUS.RData",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["date"] = pd.to_datetime(table["Date"], unit="D")
    table["time"] = in_years(table["date"])
    table["group"] = table["Date"]  # The stations share a day's weather.
    years = table["date"].dt.year
    return table[years.between(2009, 2025) & (years != 2016)]


RAIN = survey_table(
    "rain",
    read,
    [FILE],
    periods=16,
    target="RainTomorrow",
    classes=("No", "Yes"),
    numbers=[
        "MinTemp",
        "MaxTemp",
        "Rainfall",
        "WindGustSpeed",
        "WindSpeed9am",
        "WindSpeed3pm",
        "Humidity9am",
        "Humidity3pm",
        "Pressure9am",
        "Pressure3pm",
        "Temp9am",
        "Temp3pm",
    ],
    categories=["Location", "WindGustDir", "WindDir9am", "WindDir3pm"],
)
