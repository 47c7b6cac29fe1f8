"""Injuries: the amount of an Australian injury claim, by quarter of settlement from 1993 to 1999 (CASdatasets)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_months, survey_table

SOURCE = f"{GITHUB}/dutangc/CASdatasets/dbac69aca3dc8dc872a744e20b94c60c06cbd440"
FILE = DataFile(
    "survey/injuries/ausautoBI8999.rda",
    "6df43173003188e9c8ab6e53c8b4baa6691c351daa2f82e82f89b9f0e4747cf4",
    (f"{SOURCE}/data/ausautoBI8999.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["months_open"] = table["FinMth"] - table["AccMth"]
    table["log_claim"] = np.log(table["AggClaim"])
    table["date"] = pd.to_datetime(table["FinDate"], unit="D")
    table["time"] = (in_months(table["date"]) + 0.5) / 3  # The date is the first of the settlement's month.
    return table


INJURIES = survey_table(
    "injuries",
    read,
    [FILE],
    periods=23,
    target="log_claim",
    unit="log $",
    numbers=["InjNb", "months_open"],
    categories=["InjType1", "InjType2", "InjType3", "InjType4", "InjType5", "Legal"],
)
