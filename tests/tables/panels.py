"""Small panels with known answers."""

import numpy as np
import pandas as pd

from tdgbench import fit, predict

SIZES = {"A": 100, "B": 60, "C": 80, "D": 40}


def grid(dates, items=SIZES):
    table = pd.MultiIndex.from_product([dates, list(items)], names=["date", "item"]).to_frame(index=False)
    return table.assign(size=table.item.map(items)) if isinstance(items, dict) else table


def months(count, start="2019-01-01"):
    return pd.date_range(start, periods=count, freq="MS")


def noisy(table, level, noise=0.04):
    y = level * np.random.default_rng(0).normal(1, noise, len(table))
    return table.drop(columns="size", errors="ignore").assign(y=y)


def forecast(table, start, method="trend-trees", **options):
    """The rows from `start` on, with their predictions from the earlier ones."""
    options = {"time": "date", "target": "y", "every": "month", "intervals": False} | options
    model, new = fit(table[table.date < start], method=method, **options), table[table.date >= start]
    return new.assign(prediction=predict(model, new).prediction)
