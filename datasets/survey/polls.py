"""Polls: the Democrat's lead in a US election, from a late poll. By two years from 1998 to 2022 (FiveThirtyEight)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._recipe import in_years, survey_table, within

SOURCE = f"{GITHUB}/fivethirtyeight/data/fcf572c4fba05a42f1f34f415bd5e6dc389efd68"
FILE = DataFile(
    "survey/polls/raw-polls.csv",
    "f637423f4b17ad7f4506c5fc3884056e6b32fcbc97e67291c4b078cd6a2d5283",
    (f"{SOURCE}/pollster-ratings/2023/raw-polls.csv",),
)


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    table["date"] = pd.to_datetime(table["polldate"], format="%m/%d/%Y")
    table["days_ahead"] = (pd.to_datetime(table["electiondate"], format="%m/%d/%Y") - table["date"]).dt.days
    table["rest"] = 100 - table["cand1_pct"] - table["cand2_pct"]
    table["partisan"] = table["partisan"].fillna("none")
    # A period is an odd year and the even one after it. A run-off in January belongs to the year of its race.
    table["time"] = (within(table["year"], in_years(table["date"])) + 1) / 2
    table["group"] = table["race_id"]  # All polls of a race share their label.
    is_two_party = (table["cand1_party"] == "DEM") & (table["cand2_party"] == "REP")
    return table[is_two_party & (table["type_simple"] != "Pres-P")]


POLLS = survey_table(
    "polls",
    read,
    [FILE],
    periods=13,
    target="margin_actual",
    unit="points",
    numbers=["margin_poll", "rest", "samplesize", "days_ahead"],
    categories=["type_simple", "methodology", "partisan"],
)
