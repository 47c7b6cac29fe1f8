"""Each series' usual value of the inputs that are known ahead, such as a shop's usual price.

A *switch* is an input with two values, such as `open` or `promotion`. It is read as 0 for the commoner and 1 for the
other, which is called *on*.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tdgbench.core.data import Task
from tdgbench.features.history.averages import ratio
from tdgbench.features.history.batch import Batch
from tdgbench.features.steps import Sources, whole_columns

MOST_INPUTS = 30
USUALLY_ON = 0.85  # A switch is usually on in a series if it was on for more than this share of the recent rows.


@dataclass(frozen=True, eq=False)
class UsualInputs:
    """The moving mean of each input in each series. The switches come first, and then the numbers."""

    places: np.ndarray  # (inputs,) Their positions in x.
    switch_count: int
    # An input is read as (cell - shift) / scale. One that never changes within a series has an infinite scale, so it is
    # always 0: it is never unusual, and a saved model need not hold each person's salary.
    shifts: np.ndarray
    scales: np.ndarray
    means: np.ndarray  # (series, inputs)

    @classmethod
    def blank(cls, sources: Sources, task: Task, series: np.ndarray, series_count: int) -> Self:
        """Choose the inputs to follow. `series` has the series of all the sources' rows."""
        switches = []
        numbers = []
        candidates = task.places_with_role("input")
        for place, cells in zip(candidates, whole_columns(sources, candidates), strict=True):
            off_and_on = _off_and_on(cells)
            if off_and_on is None and task.columns[place].kind == "category":
                continue
            off, on = off_and_on or (0, 1)
            reading = (place, off, on - off) if _changes_within_a_series(cells, series) else (place, 0, np.inf)
            if off_and_on:
                switches.append(reading)
            else:
                numbers.append(reading)
        places, shifts, scales = np.array([*switches, *numbers][:MOST_INPUTS]).reshape(-1, 3).T.copy()
        means = np.full((series_count, len(places)), np.nan)
        return cls(places.astype(np.int64), min(len(switches), MOST_INPUTS), shifts, scales, means)

    def first(self, count: int) -> Self:
        """Return a copy that follows only the first `count` inputs."""
        return replace(
            self,
            places=self.places[:count],
            switch_count=min(self.switch_count, count),
            shifts=self.shifts[:count],
            scales=self.scales[:count],
            means=self.means[:, :count].copy(),
        )

    def read(self, x: np.ndarray) -> np.ndarray:
        """Return the (rows, inputs) values of the inputs that are followed."""
        return (x[:, self.places] - self.shifts) / self.scales

    def deviations(self, batch: Batch) -> np.ndarray:
        """Return each row's inputs less its series' usual values of them."""
        return batch.inputs - self.means[batch.series]

    def flips(self, batch: Batch) -> np.ndarray:
        """Return (rows, switches): 1 where a switch is on but usually off, -1 where it is off but usually on, or 0."""
        switches = np.arange(self.switch_count)
        flips = batch.inputs[:, switches] - (self.means[batch.series][:, switches] > USUALLY_ON)
        return np.where(np.isnan(flips), 0, flips)

    def learn(self, batch: Batch, rates: np.ndarray) -> np.ndarray:
        """Move each present series' means towards this period's, at its rate.

        Returns (present series, switches): 1 where a switch has become usually on, -1 where usually off, or 0.
        """
        period_means = np.empty((len(rates), len(self.places)))
        for column, values in enumerate(batch.inputs.T):
            is_known = np.isfinite(values)
            known_share = batch.mean(is_known)
            means = ratio(batch.mean(np.where(is_known, values, 0)), known_share)
            period_means[:, column] = np.where(known_share > 0, means, np.nan)
        before = self.means[batch.present]
        after = before + np.nan_to_num(rates[:, None] * (period_means - before))
        self.means[batch.present] = np.where(np.isnan(before), period_means, after)
        changes = (after > USUALLY_ON).astype(np.int64) - (before > USUALLY_ON)
        return changes[:, np.arange(self.switch_count)]


def _off_and_on(cells: np.ndarray) -> tuple[float, float] | None:
    """Return a switch's commoner value and its other one, or None if the column does not have exactly two values."""
    low = np.fmin.reduce(cells)
    high = np.fmax.reduce(cells)
    if not low < high or ((cells > low) & (cells < high)).any():
        return None
    if (cells == low).sum() >= (cells == high).sum():
        return low, high
    return high, low


def _changes_within_a_series(cells: np.ndarray, series: np.ndarray) -> bool:
    is_known = ~np.isnan(cells)
    any_cell = np.empty(series.max() + 1)
    any_cell[series[is_known]] = cells[is_known]
    return bool((any_cell[series[is_known]] != cells[is_known]).any())
