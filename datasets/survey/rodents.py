"""Rodents: the species of a rodent trapped in Arizona, by year from 1977 to 2002 (the Portal Project; ratdat)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_years, survey_table

SOURCE = f"{GITHUB}/cran/ratdat/19dae72f9334547542f8c4bb126beb1b679b02cf"
FILE = DataFile(
    "survey/rodents/complete.rda",
    "5f53707c2686c8f2363c03f0a94080f87f26b7fb59b05b338cdf7c4754d0d7cf",
    (f"{SOURCE}/data/complete.rda",),
)
SPECIES = ("DM", "DO", "DS", "OL", "OT", "PB", "PE", "PF", "PM", "PP", "RM")


def read(path: Path) -> pd.DataFrame:
    table = read_r(path).dropna(subset=["hindfoot_length", "weight"])
    table = table[table["species_id"].isin(SPECIES)].copy()
    table["sex"] = table["sex"].where(table["sex"].isin(["F", "M"]))
    # A few rows have the 31st of a month of 30 days, which counts as the next month's first.
    months = pd.to_datetime(table[["year", "month"]].assign(day=1))
    table["date"] = months + pd.to_timedelta(table["day"] - 1, unit="D")
    table["time"] = in_years(table["date"])
    return table


RODENTS = survey_table(
    "rodents",
    read,
    [FILE],
    periods=26,
    target="species_id",
    classes=SPECIES,
    numbers=["hindfoot_length", "weight", "month"],
    categories=["sex", "plot_type"],
)
