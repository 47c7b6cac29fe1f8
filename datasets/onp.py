"""Online News Popularity: was an article shared more than 1,400 times? (Fernandes, Vinagre and Cortez, EPIA 2015)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import Backbone, DataFile, NamedDomains, Recipe, Task, domains_by_period

from ._frames import GITHUB, class_column, date_column, number_columns

# `timedelta` counts the days from publication to the data's collection, so it falls as time goes on.
LAST_DAYS = (600, 480, 360, 240, 120)


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path, skipinitialspace=True)
    inputs = table.drop(columns=["url", "timedelta", "shares"])
    y = (table["shares"] > 1400).to_numpy(np.int64)
    period = np.digitize(table["timedelta"], LAST_DAYS, right=True)
    dates = pd.to_datetime(table["url"].str.extract(r"/(\d{4}/\d\d/\d\d)/")[0], format="%Y/%m/%d")
    domains = domains_by_period(inputs.to_numpy(np.float64), y, period, dates=dates)
    return NamedDomains(domains, (date_column(), *number_columns(inputs.columns), class_column("popularity")))


ONP = Recipe(
    name="onp",
    label="ONP",
    task=Task("classification", (58,), ("unpopular", "popular"), Backbone(hidden=(200, 200))),
    domain_count=6,
    build=build,
    files=(
        DataFile(
            "onp/OnlineNewsPopularity.csv",
            "b66d9088632308cc27fa35af847650d174a5a50503987c4e511de94a99d1c218",
            (
                "https://archive.ics.uci.edu/static/public/332/online+news+popularity.zip",
                "https://archive.ics.uci.edu/ml/machine-learning-databases/00332/OnlineNewsPopularity.zip",
                f"{GITHUB}/susobhang70/OnlineNewsPopularity/master/OnlineNewsPopularity.csv",
            ),
            member="OnlineNewsPopularity/OnlineNewsPopularity.csv",
        ),
    ),
    order=3,
    standard=True,
)
