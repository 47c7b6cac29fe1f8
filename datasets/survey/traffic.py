"""Traffic: the hourly traffic on Interstate 94, by quarter from October 2012 to September 2018 (Hogue, UCI 492)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._recipe import in_quarters, survey_table

SOURCE = f"{GITHUB}/dhyanshah/TimeSeries/cb6c2436a7b80e393bc8c4826a7987856207f7fb"
FILE = DataFile(
    "survey/traffic/Metro_Interstate_Traffic_Volume.csv",
    "dd0f3dfc3a121c17bd33d6b77eee62e7dde88c30e48f4544ea38355bf4413ece",
    (f"{SOURCE}/Metro_Interstate_Traffic_Volume.csv",),
)


def read(path: Path) -> pd.DataFrame:
    # "None" is a value of `holiday`, and an hour is repeated for each kind of weather.
    table = pd.read_csv(path, keep_default_na=False).drop_duplicates("date_time").copy()
    table["date"] = pd.to_datetime(table["date_time"], format="mixed")
    table["time"] = in_quarters(table["date"])
    table["hour"] = table["date"].dt.hour
    table["weekday"] = table["date"].dt.day_name()
    # The file marks only a holiday's first hour.
    table["holiday"] = (table["holiday"] != "None").groupby(table["date"].dt.normalize()).transform("max")
    table["temp"] = table["temp"].where(table["temp"] > 0)
    table["rain_1h"] = table["rain_1h"].where(table["rain_1h"] < 1000)
    return table[(table["date"] < "2014-07") | (table["date"] >= "2015-07")]


TRAFFIC = survey_table(
    "traffic",
    read,
    [FILE],
    periods=20,
    target="traffic_volume",
    unit="vehicles",
    numbers=["hour", "holiday", "temp", "rain_1h", "clouds_all"],
    categories=["weekday", "weather_main"],
)
