"""Stallion: the volume of beer that each agency sold of each product, by month from 2013 to 2017 (Kaggle)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from ._frames import GITHUB
from ._panels import panel

COMMIT = "062aeb47b75d589dcce621c04572181e3584a301"
FILE = DataFile(
    "panel/stallion.parquet",
    "22397fe65d91eb4ac8ae05d307f64244a36649f58d6f3232da98ec1f13e3d0ba",
    (f"{GITHUB}/sktime/pytorch-forecasting/{COMMIT}/examples/data/stallion.parquet",),
)


def read(path: Path) -> pd.DataFrame:
    """The prices and discounts are left out: they are 0 where nothing was sold, and so give the target away."""
    return pd.read_parquet(path, columns=["agency", "sku", "date", "volume"]).reset_index(drop=True)


STALLION = panel(
    "stallion",
    read,
    FILE,
    entity=["agency", "sku"],
    every="month",
    target="volume",
    domain_count=60,
    label="Stallion",
    order=54,
)
