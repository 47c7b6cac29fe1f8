"""What `fit` understood of a table, kept so that new rows are read in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from tdgbench.tables.cells import RawTable
from tdgbench.tables.columns import Column, read_column
from tdgbench.tables.cycles import LENGTHS, cycle_inputs, is_category
from tdgbench.tables.dates import DAY
from tdgbench.tables.numerals import NumberReader
from tdgbench.tables.periods import EVERY, Periods
from tdgbench.tables.timeline import ROLES, Timeline, read_times
from tdgbench.tables.zones import clock_of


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
        inputs = [values[c.name] - origin if c.kind == "date" else values[c.name] for c in self.columns]
        inputs += [column for cycle in self.cycles for column in cycle_inputs(cycle, times).T]
        return np.array(inputs, float).T if inputs else np.zeros((len(times), 1))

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
        """Raises TypeError, ValueError or KeyError for what `fit` cannot have written."""
        schema: Schema = _typed(cls, stored)
        roles = [part.role for part in schema.timeline.parts]
        zones = [*(part.zone for part in schema.timeline.parts), *(column.zone for column in schema.columns)]
        for zone in filter(None, zones):
            clock_of(zone)
        for part in schema.timeline.parts:
            pd.Period("2000", part.fiscal or "Y")
        if len(set(roles)) < len(roles) or not set(roles) <= ROLES or not set(schema.cycles) <= set(LENGTHS):
            raise ValueError("unknown parts of a time")
        if schema.periods.every not in EVERY and (schema.periods.every or not min(np.diff(schema.periods.edges)) > 0):
            raise ValueError("unknown periods")
        schema.periods.label(schema.trained_on[1] + 1, schema.timeline.calendar)
        return schema


def _typed(kind: Any, value: Any) -> Any:
    """JSON as the dataclass, tuple or plain type `kind`."""
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind)
        return kind(**{name: _typed(hints[name], part) for name, part in value.items()})
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(_typed(get_args(kind)[0], item) for item in value)
    if not isinstance(value, get_origin(kind) or kind) or (kind in (int, float) and not abs(value) < 1e101):
        raise TypeError(f"{value!r:.40} is out of place")
    return value
