"""House: sale prices from 2013 to 2019, a domain a year (House Property Sales Time Series, htagholdings, Kaggle)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, Domain, Recipe, Task, domains_by_period

# Kaggle asks for a login, so the file comes from the DRAIN release.
DRAIN = "https://raw.githubusercontent.com/BaiTheBest/DRAIN/116d7950f5f9baff26892e12143c6afc90da864b"


def build(path: Path) -> list[Domain]:
    table = pd.read_csv(path, parse_dates=["datesold"], date_format="%m/%d/%Y %H:%M")
    table = table[table["datesold"].dt.year >= 2013].sort_values("datesold", kind="stable")
    columns = [table["bedrooms"] / 5, pd.get_dummies(table["postcode"]), pd.get_dummies(table["propertyType"])]
    x = pd.concat(columns, axis=1).to_numpy(np.float64)
    return domains_by_period(x, table["price"].to_numpy() / 10_000, table["datesold"].dt.year.to_numpy())


HOUSE = Recipe(
    name="house",
    label="House",
    task=Task("regression", (30,)),
    domain_count=7,
    build=build,
    files=(
        DataFile(
            "house/raw_sales.csv",
            "bc4a1c883a276e07882895e8edf8ca27987762231b08440532ba05c5b8d6f911",
            (f"{DRAIN}/regression/data/HousePrice/raw_sales.csv",),
        ),
    ),
    scaling="none",
    unit="price / 10,000",
    order=6,
    standard=True,
    final_periods={"paper": 1},
)
