"""A few of a panel's series, for a backtest's report to draw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tdgbench.core.data import Dataset
from tdgbench.store.backtests import SeriesLine

SHOWN = 4
EARLIER_PERIODS = 24  # before the tested ones


def sample_series(dataset: Dataset, tested: Sequence[int]) -> list[SeriesLine]:
    """From the largest to a small one, among those of the last period. None for classes."""
    if not dataset.has_history or dataset.task.classes:
        return []
    columns = dataset.raw_task.columns
    entity = [place for place, column in enumerate(columns) if column.role == "entity"]
    shown = range(max(0, tested[0] - EARLIER_PERIODS), len(dataset.domains))
    last = dataset.domains[-1]
    keys = pd.DataFrame(last.x[:, entity]).assign(all=0)
    sizes = pd.Series(last.y).groupby([keys[key] for key in keys]).mean().sort_values(ascending=False, kind="stable")
    lines = []
    for place in np.unique(np.linspace(0, 0.85 * len(sizes), SHOWN).astype(int)):
        codes = np.atleast_1d(sizes.index[place])[:-1]
        name = ", ".join(columns[index].levels[int(code)] for index, code in zip(entity, codes, strict=True))
        rows = {index: np.flatnonzero((dataset.domains[index].x[:, entity] == codes).all(axis=1)) for index in shown}
        means = {index: float(dataset.domains[index].y[own].mean()) for index, own in rows.items() if len(own)}
        lines.append(SeriesLine(name or dataset.label, means, {i: _ranges(rows[i]) for i in tested if i in means}))
    return lines


def _ranges(rows: np.ndarray) -> list[tuple[int, int]]:
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs]
