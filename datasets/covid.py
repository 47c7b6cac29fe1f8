"""Covid: is a test positive? Israel in 2020, in 12 periods of three weeks (Zoabi, Deri-Rozov and Shomron, 2021)."""

import zipfile
from pathlib import Path

import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import GITHUB, domains_of

SOURCE = f"{GITHUB}/nshomron/covidpred/4013af18309ee94711a197d7a3c7ae062500d67e/data"
NAME = "corona_tested_individuals_ver_0083.english.csv"
CATEGORIES = ["age_60_and_above", "gender", "test_indication"]
SYMPTOMS = ["cough", "fever", "sore_throat", "shortness_of_breath", "head_ache"]
PERIODS = 12


def build(path: Path) -> NamedDomains:
    with zipfile.ZipFile(path) as archive, archive.open(NAME) as file:
        table = pd.read_csv(file, dtype=dict.fromkeys([*CATEGORIES, "test_date", "corona_result"], "category"))
    had_reason = table[SYMPTOMS].any(axis=1) | (table["test_indication"] != "Other")
    table = table[had_reason & (table["corona_result"] != "other")]
    dates = pd.to_datetime(table["test_date"].astype(str))
    clock = ((dates - dates.min()).dt.days + 0.5) / 21
    is_positive = table["corona_result"] == "positive"
    return domains_of(table[CATEGORIES + SYMPTOMS], CATEGORIES, is_positive, clock, PERIODS, dates)


COVID = Recipe(
    name="covid",
    label="Covid",
    task=Task("classification", (8,), ("negative", "positive")),
    domain_count=PERIODS,
    build=build,
    files=(
        DataFile(
            f"drift/covid/{NAME}.zip",
            "219f4a3027763481326c4063cc19dd0ebef3db1b065e76d6753d49185abb3b44",
            (f"{SOURCE}/{NAME}.zip",),
        ),
    ),
    categorical=tuple(range(len(CATEGORIES))),
    order=32,
    group="drift",
    drift="seasons or waves",
)
