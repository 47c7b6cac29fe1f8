"""Lapse: is a life policy surrendered within a year? By year of sale from 1995 to 2007 (CASdatasets)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_years, survey_table

SOURCE = f"{GITHUB}/dutangc/CASdatasets/dbac69aca3dc8dc872a744e20b94c60c06cbd440"
FILE = DataFile(
    "survey/lapse/uslapseagent.rda",
    "6ad055616965c70d5918e97837d84c271507d9b4a75e1969cad1f1849f0debdd",
    (f"{SOURCE}/data/uslapseagent.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["surrendered"] = (table["surrender"] == 1) & (table["duration"] <= 4)  # The duration is in quarters.
    table["date"] = pd.to_datetime(table["issue.date"], unit="D")
    table["time"] = in_years(table["date"])
    return table[table["date"].dt.year <= 2007]


LAPSE = survey_table(
    "lapse",
    read,
    [FILE],
    periods=13,
    target="surrendered",
    classes=("no", "yes"),
    numbers=["annual.premium"],
    categories=["acc.death.rider", "gender", "premium.frequency", "risk.state", "underwriting.age", "living.place"],
)
