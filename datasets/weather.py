"""Weather: rain or not at Bellevue, Nebraska, daily from 1949 to 1999 (NOAA; Elwell and Polikar, 2011)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, Domain, Recipe, Task, domains_by_period

from ._frames import class_column, number_columns

SOURCE = "https://raw.githubusercontent.com/scikit-multiflow/streaming-datasets"
FOUR_YEARS = 1461  # rows; whole years give every domain the same mix of seasons
# The file only numbers its columns. They are in the order, and the units, of NOAA's daily summaries.
INPUTS = (
    *("temperature", "dew_point", "sea_level_pressure", "visibility"),
    *("wind_speed", "max_wind_speed", "max_temperature", "min_temperature"),
)


def build(path: Path) -> list[Domain]:
    table = pd.read_csv(path)
    clock = (np.arange(len(table)) + 0.5) / FOUR_YEARS
    period = np.minimum(clock.astype(int), 11)  # the last one also takes the days left over
    x = table.drop(columns="target").to_numpy(np.float64)
    return domains_by_period(x, table["target"].to_numpy(), period, clock - 0.5)


WEATHER = Recipe(
    name="weather",
    label="Weather",
    task=Task("classification", (8,), ("dry", "rain")),
    domain_count=12,
    build=build,
    files=(
        DataFile(
            "extra/weather.csv",
            "3c38f05bdc5c4cb115f122414c66976e3662c875d96d7199d9e47fc46aff150e",
            (f"{SOURCE}/f1eb9f068c3450233721c3beac6fb0e880e9e7d7/weather.csv",),
        ),
    ),
    columns=(*number_columns(INPUTS), class_column("weather")),
    order=22,
    group="drift",
    drift="little drift",
)
