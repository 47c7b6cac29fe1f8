"""Hotel: a resort's price for a room, by month of arrival (Antonio, de Almeida and Nunes, 2019)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, Domain, Recipe, Task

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


def build(path: Path) -> list[Domain]:
    table = pd.read_csv(path)
    clock = in_months(pd.to_datetime(table["arrival_date"]), "2016-07")
    inputs = table.drop(columns=[*NAMES, *DATES, TARGET])
    return domains_of(inputs, CATEGORIES, table[TARGET].apply(np.log), clock, PERIODS)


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
    final_periods={"drift": 4},
)
