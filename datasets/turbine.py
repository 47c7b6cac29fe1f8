"""Turbine: a gas turbine's hourly NOx emissions from 2011 to 2015, in quarters of each year's rows (UCI 551)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, NamedDomains, Recipe, Task

from ._frames import GITHUB, domains_of

SOURCE = (
    f"{GITHUB}/ahmedjannene/Analyse-des-emissions-des-Turbines-Gaz-et-Maintenance-Predictive"
    "/fd7fb66eb6c47199a48a64a74993ad50029078ed"
)
CHECKSUMS = {
    "gt_2011.csv": "d87ceef9aa59533cc7d924d10de241b1b06ecd11f9b26bab59191ea0f8a76b9a",
    "gt_2012.csv": "be54b9d0e1a7de40c55d32fa489e75de892b000c066b5a09f09a19124ee29100",
    "gt_2013.csv": "13c437bb440ec2045bd12057e6654c41dd4107a661eac16ba2e878e897a08f9e",
    "gt_2014.csv": "c2a03c92c9c3207aad0c6be7de8d9b5b4bfa4720ad0efb2c1f21b6cec4d3f3fa",
    "gt_2015.csv": "1563b5829506fb157f18e86cf5c30f23366e58dd4d843870da85cfe07be0c642",
}
PERIODS = 20


def build(*years: Path) -> NamedDomains:
    tables = [pd.read_csv(path).rename(columns=str.strip) for path in years]
    # The rows are in order of time, and have no dates.
    clock = np.concatenate([4 * (year + (np.arange(len(t)) + 0.5) / len(t)) for year, t in enumerate(tables)])
    table = pd.concat(tables, ignore_index=True)
    dates = pd.Series(np.datetime64("2011") + (clock // 4).astype(int), name="year")
    return domains_of(table.drop(columns=["CO", "NOX"]), [], table["NOX"], pd.Series(clock), PERIODS, dates)


TURBINE = Recipe(
    name="turbine",
    label="Turbine",
    task=Task("regression", (9,)),
    domain_count=PERIODS,
    build=build,
    files=tuple(DataFile(f"drift/turbine/{name}", sha256, (f"{SOURCE}/{name}",)) for name, sha256 in CHECKSUMS.items()),
    unit="mg/m³",
    order=33,
    group="drift",
    drift="seasons or waves",
)
