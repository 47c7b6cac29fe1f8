"""Motor: does a spell of French motor cover have a claim? By quarter from 2011 to 2013 (CASdatasets)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_quarters, survey_table

SOURCE = f"{GITHUB}/dutangc/CASdatasets/dbac69aca3dc8dc872a744e20b94c60c06cbd440"
FILE = DataFile(
    "survey/motor/pg16trainpol.rda",
    "a63f3ef4638035dd62559770eac298621f76796ab5cf055ae6c7026042654bcd",
    (f"{SOURCE}/data/pg16trainpol.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["claim"] = table["ClaimNb"] > 0
    table["date"] = pd.to_datetime(table["BeginDate"], unit="D")
    table["time"] = in_quarters(table["date"])
    table["group"] = table["PolicyID"]
    return table


MOTOR = survey_table(
    "motor",
    read,
    [FILE],
    periods=12,
    target="claim",
    classes=("no", "yes"),
    numbers=["Exposure"],
    categories=[
        "PolicyAgeCateg",
        "CompanyCreation",
        "FleetMgt",
        "Area",
        "FleetSizeCateg",
        "PayFreq",
        "VehiclAge",
        "Deduc",
        "PolicyCateg",
        "BusinessType",
        "ChannelDist",
        "VehiclPower",
    ],
)
