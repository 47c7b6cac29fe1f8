"""Juice: units of 11 brands of orange juice sold in 83 stores, over 121 weeks (Montgomery, 1997)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from ._frames import GITHUB
from ._panels import panel

FILE = DataFile(
    "panel/orangeJuice.rda",
    "4418b33f320a1e91124e934d4c7e3e978812e9c60b6924037447ffc44cf71855",
    (f"{GITHUB}/cran/bayesm/aa87c96e5c4c1ad25e4a14deb7a0c8ebed97eb0e/data/orangeJuice.rda",),
)
FIRST_MONDAY = pd.Timestamp("1990-01-01")  # the file numbers its weeks and has no dates, so any will do


def read(path: Path) -> pd.DataFrame:
    import rdata

    table = rdata.read_rda(path)["orangeJuice"]["yx"].reset_index(drop=True).astype(float)
    prices = table[[f"price{brand}" for brand in range(1, 12)]].to_numpy()
    return table.assign(
        date=FIRST_MONDAY + pd.to_timedelta(7 * table["week"], "D"),
        units=np.exp(table["logmove"]).round(),
        price=prices[np.arange(len(table)), table["brand"].to_numpy(int) - 1],
        mean_price=prices.mean(axis=1),
    )


JUICE = panel(
    "juice",
    read,
    FILE,
    entity=["store", "brand"],
    every="week",
    target="units",
    domain_count=121,
    numbers=["price", "mean_price", "deal", "feat"],
    date_name="arbitrary_date",
    label="Juice",
    order=55,
)
