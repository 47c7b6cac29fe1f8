"""Appliance: a house's energy use every ten minutes, in nine periods (Candanedo, Feldheim and Deramaix, 2017)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, Domain, Recipe, Task, domains_by_period


def build(path: Path) -> list[Domain]:
    table = pd.read_csv(path, parse_dates=["date"])
    x = table.drop(columns=["date", "Appliances"]).to_numpy(np.float64)
    days = (table["date"] - pd.Timestamp("2016-01-11")).dt.days.to_numpy()
    # Periods of 15 days; the last one also takes the days left over.
    return domains_by_period(x, table["Appliances"].to_numpy() / 10, np.minimum(days // 15, 8))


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
            ("https://archive.ics.uci.edu/static/public/374/appliances+energy+prediction.zip",),
            member="energydata_complete.csv",
        ),
    ),
    scaling="minmax",
    unit="10 Wh",
    order=7,
    standard=True,
    final_periods={"paper": 1},
)
