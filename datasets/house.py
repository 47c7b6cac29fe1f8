"""House: sale prices from 2013 to 2019, a domain a year (House Property Sales Time Series, htagholdings, Kaggle)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import Column, DataFile, NamedDomains, Recipe, Task, domains_by_period

from ._frames import date_column, number_columns

# Kaggle asks for a login, so the file comes from the DRAIN release.
DRAIN = "https://raw.githubusercontent.com/BaiTheBest/DRAIN/116d7950f5f9baff26892e12143c6afc90da864b"
CATEGORIES = ["postcode", "propertyType"]


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path, parse_dates=["datesold"], date_format="%m/%d/%Y %H:%M")
    table = table[table["datesold"].dt.year >= 2013].sort_values("datesold", kind="stable")
    indicators = pd.get_dummies(table[CATEGORIES], columns=CATEGORIES, prefix_sep="=")
    inputs = pd.concat([(table["bedrooms"] / 5).rename("bedrooms/5"), indicators], axis=1)
    dates = table["datesold"]
    domains = domains_by_period(inputs.to_numpy(np.float64), table["price"] / 10_000, dates.dt.year, dates=dates)
    columns = (date_column("datesold"), *number_columns(inputs.columns), Column("price/10000", role="target"))
    return NamedDomains(domains, columns)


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
)
