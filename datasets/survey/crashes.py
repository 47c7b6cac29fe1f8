"""Crashes: a front passenger's injury in a fatal US crash, by year from 1998 to 2010 (NHTSA; Maindonald's gamclass)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import first_day_of, survey_table

SOURCE = f"{GITHUB}/cran/gamclass/541328a095328126f24d003636dd751437f5a65e"
FILE = DataFile(
    "survey/crashes/FARS.rda",
    "80f1dd150135b4b36660b671cf0cada5b6f6087586c59900830c00eacd5002b5",
    (f"{SOURCE}/data/FARS.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["car_age"] = (table["year"] - table["modelyr"]).where(table["modelyr"] < 9998)
    table["age"] = table["age"].where(table["age"] < 998)
    table["sex"] = table["sex"].where(table["sex"] < 3)
    table["inimpact"] = table["inimpact"].where(table["inimpact"] < 98)
    for name in ("Restraint", "D_Restraint"):
        table[name] = table[name].where(table[name] != "NA-code")
    table["date"] = first_day_of(table["year"])
    table["time"] = table["year"] + 0.5
    table["group"] = table["caseid"].str.replace(r":\d+$", "", regex=True)  # The crash, without the car's number.
    return table[table["injury"] <= 4]


CRASHES = survey_table(
    "crashes",
    read,
    [FILE],
    periods=13,
    target="injury",
    classes=(0, 1, 2, 3, 4),
    numbers=["age", "car_age"],
    categories=["state", "sex", "inimpact", "Restraint", "D_Restraint"],
)
