"""Seattle: a home's sale price, by half-year from 2010 to 2016 (King County Assessor; Krause's hpiR)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import GITHUB, domains_of, in_months

SOURCE = f"{GITHUB}/andykrause/hpiR/7accde538fdd8a3e70cd360d30b2931f9685d9b8/data"
CATEGORIES = ["use_type", "area"]
PERIODS = 14


def build(path: Path) -> NamedDomains:
    import rdata

    in_days = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": lambda days, _: days}
    table = rdata.read_rda(path, constructor_dict=in_days)["seattle_sales"]
    dates = pd.to_datetime(table["sale_date"], unit="D")
    inputs = table.drop(columns=["pinx", "sale_id", "sale_price", "sale_date"])
    log_price = table["sale_price"].apply(np.log).rename("log_sale_price")
    return domains_of(inputs, CATEGORIES, log_price, in_months(dates, "2010-01") / 6, PERIODS, dates)


SEATTLE = Recipe(
    name="seattle",
    label="Seattle",
    task=Task("regression", (12,)),
    domain_count=PERIODS,
    build=build,
    files=(
        DataFile(
            "drift/seattle/seattle_sales.rda",
            "e953dc1cb5104a7701bb13ffa0dc292767f7a4b03a3320d7f5fa3620ad74bbb1",
            (f"{SOURCE}/seattle_sales.rda",),
        ),
    ),
    categorical=tuple(range(len(CATEGORIES))),
    unit="log $",
    order=35,
    group="drift",
    drift="a steady trend",
)
