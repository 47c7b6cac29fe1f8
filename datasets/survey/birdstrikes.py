"""Birdstrikes: did wildlife damage the aircraft? By year from 1990 to 2001 (FAA; vega-datasets)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._recipe import in_years, survey_table

SOURCE = f"{GITHUB}/vega/vega-datasets/cad85578e232704bb0453544742440038038c6a2"
FILE = DataFile(
    "survey/birdstrikes/birdstrikes.csv",
    "45777edf69984b37599e73dbfb34dbc976055243547407214261a4fcb9466462",
    (f"{SOURCE}/data/birdstrikes.csv",),
)
NAMES = {
    "Airport Name": "airport",
    "Aircraft Make Model": "aircraft",
    "Aircraft Airline Operator": "operator",
    "Phase of flight": "phase",
    "Wildlife Size": "size",
    "Time of day": "light",
    "Speed IAS in knots": "knots",
}


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""]).rename(columns=NAMES)  # "None" is a value.
    table["date"] = pd.to_datetime(table["Flight Date"])
    table["time"] = in_years(table["date"])
    table["month"] = table["date"].dt.month
    table["damage"] = table["Effect Amount of damage"] != "None"
    return table[table["date"].dt.year <= 2001]


BIRDSTRIKES = survey_table(
    "birdstrikes",
    read,
    [FILE],
    periods=12,
    target="damage",
    classes=("no", "yes"),
    numbers=["knots", "month"],
    categories=["airport", "aircraft", "operator", "phase", "size", "light"],
)
