"""Income: a respondent's real income, in 30 General Social Surveys from 1974 to 2018 (NORC; Miller's stevedata)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import first_day_of, survey_table

SOURCE = f"{GITHUB}/cran/stevedata/fcfd385cb3430993012695188bf00e6cb2d8e408"
FILE = DataFile(
    "survey/income/gss_wages.rda",
    "7d05117125be751aa45d322cc6ec498584c1b09e5f021751908263915d1d106d",
    (f"{SOURCE}/data/gss_wages.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["log_income"] = np.log(table["realrinc"])
    table["date"] = first_day_of(table["year"])
    table["time"] = table["year"] + 0.5
    return table


INCOME = survey_table(
    "income",
    read,
    [FILE],
    periods=30,
    target="log_income",
    unit="log $",
    numbers=["age", "prestg10", "childs"],
    categories=["occrecode", "wrkstat", "gender", "educcat", "maritalcat"],
)
