"""The roles that a table's columns were given, kept with a model so that new rows become the same kind of rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdgbench.core.columns import Column
from tdgbench.core.dates import DAY
from tdgbench.core.periods import Periods
from tdgbench.reading.typed_table import Layout


@dataclass(frozen=True)
class Schema:
    target: str
    layout: Layout
    periods: Periods
    trained_on: tuple[int, int]  # the numbers of the first and the last period
    label_type: dict[str, Any]  # of a frame's classes: the dtype's name, or the arguments of a categorical one

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.layout.columns

    def inputs(self, values: Iterable[np.ndarray], times: np.ndarray) -> np.ndarray:
        """(rows, columns), from each column's values."""
        x = np.empty((len(self.columns), len(times)))
        for own, column, cells in zip(x, self.columns, values, strict=True):
            own[:] = cells / DAY - (times / DAY if self.periods.calendar else 0) if column.kind == "date" else cells
        return x.T
