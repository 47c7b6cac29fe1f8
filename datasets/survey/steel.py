"""Steel: a steelworks' use of electricity in a quarter of an hour, by month of 2018 (Sathishkumar et al., UCI 851)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._recipe import in_months, survey_table

COMMIT = "a07ca5b5e5b0c8476b339bfd740001c9831f3ac7"
SOURCE = f"{GITHUB}/AashishSaini16/Steel-Industry-Energy-Consumption-Prediction/{COMMIT}"
FILE = DataFile(
    "survey/steel/Steel_industry_data.csv",
    "7202b058121e0e7d50b5fe3c379b636f92757b3fc143046bc59936f1d6eca8d6",
    (f"{SOURCE}/Steel_industry_data.csv",),
)
ROWS_A_DAY = 96


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    # A row is stamped with its interval's end, and a day's last with 00:00 of the same day. So its start is used.
    seconds = (table["NSM"] - 900) % 86_400
    days = pd.to_datetime(table["date"], dayfirst=True).dt.normalize()
    table["date"] = days + pd.to_timedelta(seconds, unit="s")
    table["time"] = in_months(table["date"])
    table["clock"] = seconds / 3600
    table["day_before"] = table["Usage_kWh"].shift(ROWS_A_DAY)
    table["week_before"] = table["Usage_kWh"].shift(7 * ROWS_A_DAY)
    return table.dropna(subset="week_before")


STEEL = survey_table(
    "steel",
    read,
    [FILE],
    periods=12,
    target="Usage_kWh",
    unit="kWh",
    numbers=["clock", "day_before", "week_before"],
    categories=["Day_of_week", "Load_Type"],
)
