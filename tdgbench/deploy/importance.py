"""What drives a model: how much its error on a later period grows when one column's cells are swapped for others'.

This is permutation importance (Breiman, "Random Forests", 2001), measured out of time and on the table's own columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.data import Dataset, Domain
from tdgbench.features.calendar import cycles_in
from tdgbench.metrics import Metric

MOST_PERIODS, ENOUGH_ROWS = (
    3,
    200,
)  # the last periods are tested until they hold so many rows, or a quarter as many positives
MOST_ROWS, FEWEST_ROWS = 3000, 50  # of a period, for each column
MOST_CELLS, MOST_PREDICTIONS = 20_000_000, 60_000  # of a period, for all columns together
DONOR_PERIODS = 12  # the newest, from which the other cells come: a column may hold one value a period


@dataclass(frozen=True, eq=False)
class Swapped:
    """A data set that ends in one long period: a sample of the tested rows, and then a copy of it for each column."""

    dataset: Dataset
    names: list[str]

    def losses(self, prediction: np.ndarray, metric: Metric) -> np.ndarray:
        parts = (np.split(own, 1 + len(self.names)) for own in (self.dataset.domains[-1].y, prediction))
        return np.array([metric.loss(metric.score(y, own)) for y, own in zip(*parts, strict=True)])


def swapped_periods(dataset: Dataset) -> Iterator[Swapped]:
    """None for a table too wide to try each column."""
    columns, count = _columns(dataset), 0
    width = len(columns) + sum(own.shape[1] for own in dataset.domains[0].vectors.values())
    most = min(MOST_ROWS, min(MOST_PREDICTIONS, MOST_CELLS // max(width, 1)) // (1 + len(columns)))
    for target in range(len(dataset.domains) - 1, max(0, len(dataset.domains) - 1 - MOST_PERIODS), -1):
        if columns and most >= FEWEST_ROWS and count < ENOUGH_ROWS:
            y = dataset.domains[target].y
            count += len(y) if dataset.positive is None else min(len(y), 4 * int((y == dataset.positive).sum()))
            rows = _copies(dataset, target, columns, most)
            yield Swapped(replace(dataset, domains=[*dataset.domains[:target], rows]), [c.name for c in columns])


def importance_of(tests: Sequence[tuple[Swapped, np.ndarray]], metric: Metric) -> dict[str, float]:
    """From each period's predictions: by how much each column's swap worsens the score, greatest first."""
    losses = [own for own in (test.losses(prediction, metric) for test, prediction in tests) if np.isfinite(own).all()]
    if not losses:
        return {}
    plain, *swapped = np.mean(losses, axis=0).tolist()
    return dict(sorted(zip(tests[0][0].names, (own - plain for own in swapped), strict=True), key=lambda own: -own[1]))


def _columns(dataset: Dataset) -> list[Column]:
    """The time counts for the inputs made from it, where they vary within a period."""
    times = np.concatenate([domain.row_times for domain in dataset.domains])
    has_calendar = np.ptp(dataset.domains[-1].row_times) and cycles_in(times, dataset.calendar)
    name = " and ".join(column.name for column in dataset.columns if column.role == "time")
    time = [Column(name, role="time")] if name and has_calendar else []
    return [*dataset.raw_task.columns, *dataset.contents, *time]


def _copies(dataset: Dataset, target: int, columns: Sequence[Column], most: int) -> Domain:
    rng, tested = np.random.default_rng(0), dataset.domains[target]
    # A small period is repeated, with other swaps each time.
    size = min(most, len(tested.y) * max(1, ENOUGH_ROWS // len(tested.y)))
    rows = np.sort(np.resize(rng.permutation(len(tested.y)), size))
    sample, donors = tested.subset(rows), Domain.joined(dataset.domains[max(0, target - DONOR_PERIODS) : target + 1])
    entity = [place for place, column in enumerate(dataset.raw_task.columns) if column.role == "entity"]
    series = pd.DataFrame(donors.x[:, entity]).assign(all=0).groupby([*range(len(entity)), "all"]).ngroup().to_numpy()
    order, starts, sizes = np.argsort(series, kind="stable"), np.bincount(series).cumsum(), np.bincount(series)
    own = series[len(series) - len(tested.y) + rows]

    def copy(place: int, column: Column) -> Domain:
        if column.role == "time":
            return replace(sample, times=rng.choice(tested.row_times, size))
        # A price is swapped for another of the same series, and a series' name for any other.
        drawn = (
            rng.integers(len(series), size=size)
            if place in entity
            else order[starts[own] - 1 - rng.integers(sizes[own])]
        )
        if column.is_content:
            texts, vectors = (
                {name: theirs[name][drawn] if name == column.name else cells for name, cells in ours.items()}
                for ours, theirs in ((sample.texts, donors.texts), (sample.vectors, donors.vectors))
            )
            return replace(sample, texts=texts, vectors=vectors)
        x = sample.x.copy()
        x[:, place] = donors.x[drawn, place]
        return replace(sample, x=x)

    return Domain.joined([sample, *(copy(place, column) for place, column in enumerate(columns))])
