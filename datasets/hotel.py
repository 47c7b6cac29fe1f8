"""Hotel: a resort's price for a room, by month of arrival (Antonio, de Almeida and Nunes, 2019)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import RDATASETS, domains_of, in_months

CATEGORIES = [
    "meal",
    "market_segment",
    "distribution_channel",
    "reserved_room_type",
    "assigned_room_type",
    "customer_type",
]
NAMES = ["rownames", "country", "agent", "company"]
DATES = ["arrival_date", "arrival_date_num", "near_christmas", "near_new_years", "historical_adr"]
TARGET = "avg_price_per_room"
PERIODS = 14


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path)
    dates = pd.to_datetime(table["arrival_date"])
    inputs = table.drop(columns=[*NAMES, *DATES, TARGET])
    log_price = table[TARGET].apply(np.log).rename(f"log_{TARGET}")
    return domains_of(inputs, CATEGORIES, log_price, in_months(dates, "2016-07"), PERIODS, dates)


HOTEL = Recipe(
    name="hotel",
    label="Hotel",
    task=Task("regression", (19,)),
    domain_count=PERIODS,
    build=build,
    files=(
        DataFile(
            "drift/hotel/hotel_rates.csv",
            "95cbaa8737181fb7dfc340655f37d52cd3e5ebbc0716407705f43ee83ecbf2a4",
            (f"{RDATASETS}/modeldata/hotel_rates.csv",),
        ),
    ),
    categorical=tuple(range(len(CATEGORIES))),
    unit="log price",
    order=36,
    group="drift",
    drift="seasons or waves",
)
