"""Congress: is a member a Republican? 13 periods of eight years from 1919 (FiveThirtyEight; Skelley, 2023)."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import GITHUB, domains_of

SOURCE = f"{GITHUB}/fivethirtyeight/data/fcf572c4fba05a42f1f34f415bd5e6dc389efd68/congress-demographics"
CATEGORIES, NUMBERS = ["state_abbrev", "chamber"], ["age_years", "cmltv_cong"]
DEMOCRAT, REPUBLICAN = 100, 200
PERIODS = 13


def build(path: Path) -> NamedDomains:
    table = pd.read_csv(path)
    table = table[table["party_code"].isin([DEMOCRAT, REPUBLICAN])]
    clock = (table["congress"] - 66.5) / 4  # the first period also takes the 66th Congress
    is_republican = (table["party_code"] == REPUBLICAN).rename("party")
    # The member is sorted into periods as a last input, and then becomes each row's group.
    inputs = table[CATEGORIES + NUMBERS].assign(member=pd.factorize(table["bioguide_id"])[0])
    named = domains_of(inputs, CATEGORIES, is_republican, clock, PERIODS, table["start_date"])
    domains = [replace(domain, x=domain.x[:, :-1], groups=domain.x[:, -1].astype(int)) for domain in named.domains]
    return NamedDomains(domains, tuple(column for column in named.columns if column.name != "member"))


CONGRESS = Recipe(
    name="congress",
    label="Congress",
    task=Task("classification", (4,), ("Democrat", "Republican")),
    domain_count=PERIODS,
    build=build,
    files=(
        DataFile(
            "drift/congress/data_aging_congress.csv",
            "4035d717dbd1eadc278ce27e80368cbdaba595ac9ac9918c99db4ec3a833583f",
            (f"{SOURCE}/data_aging_congress.csv",),
        ),
    ),
    categorical=tuple(range(len(CATEGORIES))),
    order=31,
    group="drift",
    drift="a steady trend",
)
