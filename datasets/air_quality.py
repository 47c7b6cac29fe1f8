"""Air quality: hourly NO2 from five drifting sensors, by month (De Vito et al., 2008; UCI 360)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import domains_of, in_months

INPUTS = ["PT08.S1(CO)", "PT08.S2(NMHC)", "PT08.S3(NOx)", "PT08.S4(NO2)", "PT08.S5(O3)", "T", "RH", "AH"]
TARGET = "NO2(GT)"
PERIODS = 13  # the last takes the first days of April 2005 too


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path, sep=";", decimal=",").replace(-200, np.nan).dropna(subset=[*INPUTS, TARGET])
    dates = pd.to_datetime(table["Date"] + " " + table["Time"], format="%d/%m/%Y %H.%M.%S").rename("date")
    return domains_of(table[INPUTS], [], table[TARGET], in_months(dates, "2004-03"), PERIODS, dates)


AIR_QUALITY = Recipe(
    name="air-quality",
    label="Air quality",
    task=Task("regression", (len(INPUTS),)),
    domain_count=PERIODS,
    build=build,
    files=(
        DataFile(
            "extra/AirQualityUCI.csv",
            "13277ae5d8581e80b7be09d47c7d3d06fe9b8e957078f2cf6e859f955e62f996",
            ("https://archive.ics.uci.edu/static/public/360/air+quality.zip",),
            member="AirQualityUCI.csv",
        ),
    ),
    unit="µg/m³",
    order=38,
    group="drift",
    drift="seasons or waves",
)
