"""A few of a panel's series, for a backtest's report to draw."""

from collections.abc import Sequence

import numpy as np

from tdgbench.core.data import Dataset
from tdgbench.store.backtests import SeriesLine

SHOWN = 4
EARLIER_PERIODS = 24  # These are drawn before the tested ones.


def sample_series(dataset: Dataset, tested: Sequence[int]) -> list[SeriesLine]:
    """Return series of the last period, from the largest to a small one. A table of classes has none."""
    if not dataset.has_history or dataset.task.classes:
        return []
    task = dataset.raw_task
    entity = task.entity_columns
    last = dataset.domains[-1]
    series = task.series_of(last.x)
    largest_first = np.argsort(-np.bincount(series, last.y) / np.bincount(series), kind="stable")
    lines = []
    for rank in np.unique(np.linspace(0, 0.85 * len(largest_first), SHOWN).astype(int)):
        example = last.x[series == largest_first[rank]][0]
        means = {}
        ranges = {}
        for index in range(max(0, tested[0] - EARLIER_PERIODS), len(dataset.domains)):
            domain = dataset.domains[index]
            rows = np.flatnonzero((domain.x[:, entity] == example[entity]).all(axis=1))
            if len(rows):
                means[index] = float(domain.y[rows].mean())
            if len(rows) and index in tested:
                ranges[index] = _ranges(rows)
        lines.append(SeriesLine(task.series_name(example) or dataset.label, means, ranges))
    return lines


def _ranges(rows: np.ndarray) -> list[tuple[int, int]]:
    """Return sorted positions as ranges, each with its start and its end."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs]
