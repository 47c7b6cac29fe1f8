"""The roles that a table's columns were given, kept with a model so that new rows become the same kind of rows."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tdgbench.core.columns import Column, ColumnKind
from tdgbench.core.data import Domain
from tdgbench.core.dates import DAY
from tdgbench.core.periods import Periods
from tdgbench.core.table_spec import Format
from tdgbench.reading.typed_table import Layout

FARTHEST_COUNTED = 400  # periods


@dataclass(frozen=True)
class Schema:
    target: str
    layout: Layout
    periods: Periods
    trained_on: tuple[int, int]  # the numbers of the first and the last period
    label_type: dict[str, Any]  # of a frame's classes: the dtype's name, or the arguments of a categorical one
    phases: tuple[int, ...] = ()  # if the table skips places of the season, such as weekends: those that it has
    unit: str = ""  # of the target
    target_spelling: Format = field(default_factory=Format)
    positive: int | None = None  # the index of the class of interest
    label_delay: int = 0  # the periods that a label takes to be final

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.layout.columns

    @property
    def time_columns(self) -> list[Column]:
        kind: ColumnKind = "date" if self.periods.calendar else "number"
        return [Column(part.name, kind, "time") for part in self.layout.timeline.parts]

    def domains(self, rows: Domain) -> list[Domain]:
        """From rows in the order of their periods."""
        numbers = self.periods.numbers(rows.row_times)
        edges = [0, *np.flatnonzero(np.diff(numbers)) + 1, len(numbers)]
        return [
            replace(rows.subset(slice(start, end)), time=self.periods.middle(int(numbers[start])))
            for start, end in itertools.pairwise(edges)
        ]

    def coming(self) -> Iterator[int]:
        """The numbers of the periods after the table, less those that it would skip."""
        numbers = itertools.count(self.trained_on[1] + 1)
        return (number for number in numbers if not self.phases or self.periods.phase(number) in self.phases)

    def periods_ahead(self, number: int) -> int:
        """As a backtest counts them: Monday is one period after Friday, for a table with no weekends."""
        distance = number - self.trained_on[1]
        if not self.phases or not 0 < distance <= FARTHEST_COUNTED:
            return distance
        return 1 + sum(1 for _ in itertools.takewhile(lambda coming: coming < number, self.coming()))

    def inputs(self, values: Iterable[np.ndarray], times: np.ndarray) -> np.ndarray:
        """(rows, columns), from each column's values."""
        x = np.empty((len(self.columns), len(times)))
        for own, column, cells in zip(x, self.columns, values, strict=True):
            own[:] = cells / DAY - (times / DAY if self.periods.calendar else 0) if column.kind == "date" else cells
        return x.T
