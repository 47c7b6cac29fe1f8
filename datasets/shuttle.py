"""Statlog (Shuttle): class 1 against the rest, in eight blocks of the published order (UCI; data from NASA).

The publisher shuffled the rows, so these domains do not drift.
"""

from pathlib import Path

import numpy as np

from tdgbench import Backbone, Column, DataFile, Domain, Recipe, Task, domains_by_period

from ._frames import class_column, number_columns

ARCHIVE = ("https://archive.ics.uci.edu/static/public/148/statlog+shuttle.zip",)
TRAIN_SHA256 = "87b24ee9fb5137e1d417659cf905d84d0e15342bbaa60770f1ae83da1a38200a"
TEST_SHA256 = "f776934a628d9b94c482cb058a76ddaa63823e0f74aec065813c9dff3b89d661"
INPUTS = ("time", *(f"attribute_{number}" for number in range(2, 10)))  # the publisher names only the first


def build(train: Path, test: Path) -> list[Domain]:
    rows = np.vstack([np.loadtxt(train), np.loadtxt(test)])
    return domains_by_period(rows[:, :9], (rows[:, 9] != 1).astype(np.int64), np.arange(len(rows)) // 7250)


SHUTTLE = Recipe(
    name="shuttle",
    label="Shuttle",
    task=Task("classification", (9,), ("class 1", "other"), Backbone(hidden=(128, 128, 128))),
    domain_count=8,
    build=build,
    files=(
        DataFile("shuttle/shuttle.trn", TRAIN_SHA256, ARCHIVE, member="shuttle.trn.Z"),
        DataFile("shuttle/shuttle.tst", TEST_SHA256, ARCHIVE, member="shuttle.tst"),
    ),
    columns=(Column("block", role="time"), *number_columns(INPUTS), class_column("class")),
    order=4,
    standard=True,
)
