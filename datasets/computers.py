"""Computers: a personal computer's advertised price, by quarter from 1993 to 1995 (Stengos and Zacharias)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import RDATASETS, domains_of

CATEGORIES, NUMBERS = ["cd", "multi", "premium"], ["speed", "hd", "ram", "screen"]  # `ads` would tell the month
PERIODS = 11


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path)
    clock = (table["trend"] - 0.5) / 3
    months = pd.Series(np.datetime64("1993-01") + (table["trend"].to_numpy() - 1), name="month")
    log_price = table["price"].apply(np.log).rename("log_price")
    return domains_of(table[CATEGORIES + NUMBERS], CATEGORIES, log_price, clock, PERIODS, months)


COMPUTERS = Recipe(
    name="computers",
    label="Computers",
    task=Task("regression", (7,)),
    domain_count=PERIODS,
    build=build,
    files=(
        DataFile(
            "drift/computers/Computers.csv",
            "9cfb2d536ea8071941ee43b4765ed857585eefe0db662b1faedf41cd671e7301",
            (f"{RDATASETS}/Ecdat/Computers.csv",),
        ),
    ),
    categorical=tuple(range(len(CATEGORIES))),
    unit="log $",
    order=34,
    group="drift",
    drift="a steady trend",
)
