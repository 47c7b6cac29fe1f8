"""Cabs: is a Bangalore taxi booking cancelled for want of a car? By fortnight of 2013 (Shmueli et al.'s dmba)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._recipe import hour_of_day, survey_table

SOURCE = f"{GITHUB}/gedeck/dmba/9b29f4dac91fc079113db12b2b9012628d2d0fc8"
FILE = DataFile(
    "survey/cabs/Taxi-cancellation-case.csv.gz",
    "3c5da547f757525d85c3b36b1146782be0b8aa381c63c8ac3724a070a5367e4c",
    (f"{SOURCE}/src/dmba/csvFiles/Taxi-cancellation-case.csv.gz",),
)


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    start = pd.to_datetime(table["from_date"], format="%m/%d/%y %H:%M")
    table["date"] = pd.to_datetime(table["booking_created"], format="%m/%d/%y %H:%M")
    table["time"] = (table["date"] - pd.Timestamp("2013-01-01")) / pd.Timedelta(days=14)
    table["lead_hours"] = (start - table["date"]).dt.total_seconds() / 3600
    table["clock"] = hour_of_day(start)
    table["weekday"] = start.dt.day_name()
    table["cancelled"] = table["Car_Cancellation"] == 1
    table["group"] = table["user_id"]
    return table[(table["time"] >= 0) & (table["time"] < 23)]


CABS = survey_table(
    "cabs",
    read,
    [FILE],
    periods=23,
    target="cancelled",
    classes=("no", "yes"),
    numbers=[
        "lead_hours",
        "clock",
        "online_booking",
        "mobile_site_booking",
        "from_lat",
        "from_long",
        "to_lat",
        "to_long",
    ],
    categories=["weekday", "vehicle_model_id", "package_id", "travel_type_id"],
)
