"""What `fit` understood of a table, kept so that new rows are read in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdgbench.tables.cells import RawTable
from tdgbench.tables.columns import Column, read_column
from tdgbench.tables.cycles import cycle_inputs, is_category
from tdgbench.tables.dates import DAY
from tdgbench.tables.numerals import NumberReader
from tdgbench.tables.periods import Periods
from tdgbench.tables.timeline import Part, Timeline, read_times


@dataclass(frozen=True)
class Schema:
    target: str
    timeline: Timeline
    periods: Periods
    trained_on: tuple[int, int]  # the numbers of the first and the last period
    columns: tuple[Column, ...]
    cycles: tuple[str, ...]
    na_values: tuple[str, ...]
    delimiter: str
    label_type: dict[str, Any]  # of a frame's classes: the dtype's name, or the arguments of a categorical one
    first_format: bool = False  # saved in format 1, and reads new rows as it did then

    @property
    def needed(self) -> list[str]:
        return [part.name for part in self.timeline.parts] + [column.name for column in self.columns]

    @property
    def categorical(self) -> tuple[int, ...]:
        flags = [column.kind == "category" for column in self.columns]
        for cycle in self.cycles:
            flags += [True] if is_category(cycle) else [False, False]
        return tuple(np.flatnonzero(flags).tolist())

    def inputs(self, values: Mapping[str, np.ndarray], times: np.ndarray) -> np.ndarray:
        """(rows, inputs). A date counts in days from the row's own time, which stays in range as time goes on."""
        origin = times / DAY if self.timeline.calendar else 0
        blocks = [values[c.name] - origin if c.kind == "date" else values[c.name] for c in self.columns]
        blocks += [cycle_inputs(cycle, times) for cycle in self.cycles]
        return np.vstack([block.T for block in blocks], dtype=float).T if blocks else np.zeros((len(times), 1))

    def read(self, table: RawTable) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and times of new rows. Where row order was the time, they all fall in the next period."""
        if self.timeline.parts:
            times = read_times(table, self.timeline, self.delimiter).values
        else:
            times = np.full(len(table.cells), self.periods.middle(self.trained_on[1] + 1))
        numbers = NumberReader(table, [column.name for column in self.columns if column.kind == "number"])
        values = {column.name: read_column(table, numbers, column, self.delimiter) for column in self.columns}
        return self.inputs(values, times), times

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        timeline, periods = stored["timeline"], stored["periods"]
        return cls(
            stored["target"],
            Timeline(tuple(Part(**part) for part in timeline["parts"]), timeline["calendar"]),
            Periods(periods["every"], tuple(periods["edges"])),
            tuple(stored["trained_on"]),
            tuple(Column(**column | {"levels": tuple(column["levels"])}) for column in stored["columns"]),
            tuple(stored["cycles"]),
            tuple(stored["na_values"]),
            stored["delimiter"],
            dict(stored["label_type"]),
            bool(stored["first_format"]),
        )
