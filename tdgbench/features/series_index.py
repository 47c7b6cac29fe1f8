"""Which series a row belongs to, among those of the sources."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.core.data import Task
from tdgbench.features.categories import places_among
from tdgbench.features.steps import Sources, flat, whole_columns


@dataclass(frozen=True, eq=False)
class SeriesIndex:
    """Numbers the sources' series from 0. All other series share the next number, about which nothing is learnt."""

    codes: dict[int, np.ndarray]  # For each of the entity's columns, the sources' codes in ascending order.
    keys: np.ndarray  # For each series, its codes as one whole number, in ascending order.

    @classmethod
    def fitted(cls, sources: Sources, task: Task) -> Self:
        entity = task.entity_columns
        codes = {}
        for place, cells in zip(entity, whole_columns(sources, entity), strict=True):
            codes[place] = np.unique(cells[~np.isnan(cells)])
        keys = np.unique(np.concatenate([_keys_of(flat(domain), codes) for domain in sources]))
        return cls(codes, keys)

    @property
    def count(self) -> int:
        """The number of the sources' series."""
        return len(self.keys)

    def series_of(self, x: np.ndarray) -> np.ndarray:
        """Return the number of each row's series."""
        series = places_among(self.keys, _keys_of(x, self.codes))
        return np.where(series < 0, self.count, series)


def _keys_of(x: np.ndarray, codes: dict[int, np.ndarray]) -> np.ndarray:
    keys = np.zeros(len(x), np.int64)
    for place, known in codes.items():
        keys = keys * (len(known) + 1) + places_among(known, x[:, place]) + 1
    return keys
