"""Innsbruck: the lowest temperature, from eleven forecasts of it, by year from 2000 to 2015 (Messner's ensemblepp)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_years, survey_table

SOURCE = f"{GITHUB}/cran/ensemblepp/e265d94a793af331711d6fbedb9a587ebde9d419"
FILE = DataFile(
    "survey/innsbruck/temp.rda",
    "b530813345b5dbddf07cbdabe6754a70fe9a338daea24b72a86f19a12695ed92",
    (f"{SOURCE}/data/temp.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["date"] = pd.to_datetime(table["row_name"])
    table["time"] = in_years(table["date"])
    table["day_of_year"] = table["date"].dt.day_of_year
    return table[table["date"].dt.year <= 2015]


INNSBRUCK = survey_table(
    "innsbruck",
    read,
    [FILE],
    periods=16,
    target="temp",
    unit="°C",
    numbers=[*(f"tempfc.{member}" for member in range(1, 12)), "day_of_year"],
)
