"""Bikes: hourly rentals in Washington DC in 2011 and 2012, a domain a month (Fanaee-T and Gama, 2014)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import Column, DataFile, Domain, Recipe, Task, domains_by_period

from ._frames import date_column, in_months, number_columns

# Left out: `casual` and `registered`, whose sum is the target, and the columns that say which month it is.
CONDITIONS = ["holiday", "workingday", "weathersit", "temp", "atemp", "hum", "windspeed"]
HOURS = [f"hr={hour}" for hour in range(24)]


def build(path: Path) -> list[Domain]:
    table = pd.read_csv(path)
    x = pd.concat([pd.get_dummies(table["hr"]), table[CONDITIONS]], axis=1).to_numpy(np.float64)
    dates = pd.to_datetime(table["dteday"]) + pd.to_timedelta(table["hr"], "h")
    clock = in_months(dates, "2011-01").to_numpy()
    return domains_by_period(x, table["cnt"].to_numpy(np.float64), clock.astype(int), clock - 0.5, dates=dates)


BIKES = Recipe(
    name="bikes",
    label="Bikes",
    task=Task("regression", (len(HOURS) + len(CONDITIONS),)),
    domain_count=24,
    build=build,
    files=(
        DataFile(
            "extra/hour.csv",
            "e03de4ee4ef4dc376ac6e04bf829673c6269e8eba5c60fa121640fa2f829504f",
            ("https://archive.ics.uci.edu/static/public/275/bike+sharing+dataset.zip",),
            member="hour.csv",
        ),
    ),
    columns=(date_column(), *number_columns([*HOURS, *CONDITIONS]), Column("cnt", role="target")),
    scaling="minmax",
    unit="rentals",
    order=23,
    group="drift",
    drift="seasons or waves",
)
