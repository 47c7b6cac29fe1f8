"""Sickleave: the length of a spell of disability at a French insurer, by quarter from 2005 to 2007 (CASdatasets)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_quarters, survey_table

SOURCE = f"{GITHUB}/dutangc/CASdatasets/dbac69aca3dc8dc872a744e20b94c60c06cbd440"
FILE = DataFile(
    "survey/sickleave/freptftempdis.rda",
    "97e33da85f265cb9c6beacb1be94e71de04d8e9b12c22957ee167709b0010c86",
    (f"{SOURCE}/data/freptftempdis.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    age = (table["OccurDate"] - table["BirthDate"]) / 365.25
    table["age"] = age.where(age.between(15, 75))
    table["waited"] = table["EntryDate"] - table["OccurDate"]
    days = table["ExitDate"] - table["EntryDate"]
    table["log_days"] = np.log1p(days.clip(0, 365))
    table["date"] = pd.to_datetime(table["EntryDate"], unit="D")
    table["time"] = in_quarters(table["date"])
    # Entries pile up on 1 January, for no known reason.
    is_ordinary_day = table["date"].dt.year.between(2005, 2007) & (table["date"].dt.day_of_year > 1)
    return table[is_ordinary_day & (days >= 0) & (table["waited"] >= 0)]


SICKLEAVE = survey_table(
    "sickleave",
    read,
    [FILE],
    periods=12,
    target="log_days",
    unit="log days",
    numbers=["age", "waited"],
    categories=["Gender", "JobType", "UWType", "JobStopType"],
)
