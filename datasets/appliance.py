"""Appliance: a house's energy use every ten minutes, in nine periods (Candanedo, Feldheim and Deramaix, 2017)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import Column, DataFile, NamedDomains, Recipe, Task, domains_by_period

from ._frames import GITHUB, date_column, number_columns


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path, parse_dates=["date"])
    inputs = table.drop(columns=["date", "Appliances"])
    days = (table["date"] - pd.Timestamp("2016-01-11")).dt.days.to_numpy()
    period = np.minimum(days // 15, 8)  # the last one also takes the days left over
    domains = domains_by_period(inputs.to_numpy(np.float64), table["Appliances"] / 10, period, dates=table["date"])
    return NamedDomains(domains, (date_column(), *number_columns(inputs.columns), Column("Appliances", role="target")))


APPLIANCE = Recipe(
    name="appliance",
    label="Appliance",
    task=Task("regression", (27,)),
    domain_count=9,
    build=build,
    files=(
        DataFile(
            "appliance/energydata_complete.csv",
            "2820bf712ad0275cb18b85a05250926100d8e65ebb9f4d2d016ca91ea152a25d",
            (
                "https://archive.ics.uci.edu/static/public/374/appliances+energy+prediction.zip",
                f"{GITHUB}/LuisM78/Appliances-energy-prediction-data/master/energydata_complete.csv",
            ),
            member="energydata_complete.csv",
        ),
    ),
    scaling="minmax",
    unit="10 Wh",
    order=7,
    standard=True,
)
