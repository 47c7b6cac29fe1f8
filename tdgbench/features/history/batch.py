"""One period's rows, as a memory of series is given them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Batch:
    number: int  # of the period
    phase: int  # its place in the season
    series: np.ndarray  # (rows,) indices; a series that the sources lack has the last one, which never learns
    slots: np.ndarray  # (rows,) the weekday and hour as one index, where a series has several rows a period
    inputs: np.ndarray  # (rows, inputs) the numbers and switches that are known ahead

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.unique(self.series, return_inverse=True, return_counts=True)

    @property
    def present(self) -> np.ndarray:
        """The series that have a row here."""
        return self._groups[0]

    @property
    def places(self) -> np.ndarray:
        """(rows,) each row's place among the `present` series."""
        return self._groups[1]

    @property
    def counts(self) -> np.ndarray:
        return self._groups[2]

    def subset(self, rows: np.ndarray) -> "Batch":
        return Batch(self.number, self.phase, self.series[rows], self.slots[rows], self.inputs[rows])

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Of each present series' rows."""
        return np.bincount(self.places, values) / self.counts


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """0 where `below` is not positive."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below > 0)


def rate(count: np.ndarray | float, least: float) -> np.ndarray:
    """For a moving mean that is the plain mean of its first values. `count` includes the new one."""
    return np.maximum(1 / np.maximum(count, 1), least)
