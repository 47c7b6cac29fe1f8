"""Elec2: is the electricity price above its mean of the past day? 41 fortnights (Harries, 1999; OpenML 151)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile, Domain, Recipe, Task, domains_by_period

from ._frames import class_column, date_column, number_columns

# Rows with a gap in the original file. OpenML has filled the gaps with column means, so they go by position.
FIRST_COMPLETE_ROW = 17_760
LATER_INCOMPLETE_ROWS = (17_927, 17_976, 20_716)
ROWS_A_FORTNIGHT = 672
FIRST_DAY = pd.Timestamp("1996-05-07")  # the file has every half hour from then on
# The file's first seven columns, scaled to 0 to 1 but for `day`, and a running count. `transfer` is left out.
INPUTS = ("date", "day", "period", "nswprice", "nswdemand", "vicprice", "vicdemand", "row_number")


def build(path: Path) -> list[Domain]:
    table = pd.read_csv(path, comment="@", header=None).iloc[FIRST_COMPLETE_ROW:].drop(list(LATER_INCOMPLETE_ROWS))
    x = np.column_stack([table.iloc[:, :7].to_numpy(np.float64), np.arange(len(table))])
    y = (table.iloc[:, 8] == "UP").to_numpy(np.int64)
    clock = (table.index.to_numpy() - FIRST_COMPLETE_ROW + 0.5) / ROWS_A_FORTNIGHT
    dates = FIRST_DAY + pd.to_timedelta(30 * table.index, "min")
    return domains_by_period(x, y, clock.astype(int), clock - 0.5, dates=dates)


ELEC2 = Recipe(
    name="elec2",
    label="Elec2",
    task=Task("classification", (8,), ("DOWN", "UP")),
    domain_count=41,
    build=build,
    files=(
        DataFile(
            "elec2/electricity.arff",
            "2d86fbc74c69a5c04bcde0119bce280dd6d8efa0115987edc75b77ccf024d7f2",
            (
                "https://openml.org/data/v1/download/2419/electricity.arff",
                "https://www.openml.org/data/download/2419/electricity-normalized.arff",
            ),
        ),
    ),
    columns=(date_column("timestamp"), *number_columns(INPUTS), class_column("class")),
    order=5,
    standard=True,
    group="drift",
    drift="jumps",
)
