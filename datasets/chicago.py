"""Chicago: a rail station's daily riders, by year from 2001 to 2016 (Kuhn and Johnson, 2019)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import RDATASETS, domains_of, in_months

CATEGORIES = ["weekday"]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
PERIODS = 16


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path)
    dates = pd.to_datetime(table["date"])
    weekdays = pd.Categorical.from_codes(dates.dt.day_of_week, WEEKDAYS)
    # The first 20 are the riders of as many stations two weeks earlier.
    inputs = table.loc[:, "Austin":"Cubs_Home"].assign(weekday=weekdays, day_of_year=dates.dt.day_of_year)
    return domains_of(inputs, CATEGORIES, table["ridership"], in_months(dates, "2001-01") / 12, PERIODS, dates)


CHICAGO = Recipe(
    name="chicago",
    label="Chicago",
    task=Task("regression", (50,)),
    domain_count=PERIODS,
    build=build,
    files=(
        DataFile(
            "drift/chicago/Chicago.csv",
            "1a95c62b6fe8268583f0d66a4304640d23d313d50cb211b1ded8ebe621e9b109",
            (f"{RDATASETS}/modeldata/Chicago.csv",),
        ),
    ),
    categorical=tuple(range(len(CATEGORIES))),
    unit="thousands",
    order=37,
    group="drift",
    drift="a steady trend",
)
