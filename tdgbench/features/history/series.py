"""Which series and which slot a row belongs to, and which of its inputs the memory follows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.core.dates import usual_gap
from tdgbench.core.periods import Periods
from tdgbench.features.categories import places_among
from tdgbench.features.history.batch import Batch
from tdgbench.features.steps import Sources, flat, whole_columns

MOST_INPUTS = 30  # that are set beside their series' usual values
MOST_SLOT_CELLS = 20  # for each row of the sources
SEVERAL_ROWS = 1.5  # a period, on average


@dataclass(frozen=True, eq=False)
class Series:
    """How rows become a `Batch`."""

    periods: Periods
    codes: dict[int, np.ndarray]  # by entity column: the sources' codes
    keys: np.ndarray  # of the sources' series, sorted
    slots: dict[int, int]  # by calendar column: its number of values
    inputs: np.ndarray  # columns
    low: np.ndarray  # (inputs,): a switch's commoner value and the step to its other; else 0 and 1
    step: np.ndarray
    switches: np.ndarray  # the places, among the inputs, of those with two values
    several_rows: bool  # in a period, for a series

    def keys_of(self, x: np.ndarray) -> np.ndarray:
        keys = np.zeros(len(x), np.int64)
        for column, codes in self.codes.items():
            keys = keys * (len(codes) + 1) + places_among(codes, x[:, column]) + 1
        return keys

    def batch(self, rows: Domain) -> Batch:
        x, number = flat(rows), int(self.periods.numbers(np.array([rows.time]))[0])
        series, slots = places_among(self.keys, self.keys_of(x)), np.zeros(len(x), np.int64)
        for column, count in self.slots.items():
            slots = slots * count + x[:, column].astype(np.int64)
        inputs = (x[:, self.inputs] - self.low) / self.step
        return Batch(number, self.periods.phase(number), np.where(series < 0, len(self.keys), series), slots, inputs)


def series_in(sources: Sources, task: Task) -> Series:
    times = np.array([domain.time for domain in sources])
    periods = task.periods or Periods(
        "", (times[0] - (gap := usual_gap(times)) / 2, times[0] + gap / 2), calendar=False
    )
    entity = [index for index, column in enumerate(task.columns) if column.role == "entity"]
    codes = {i: np.unique(own[~np.isnan(own)]) for i, own in zip(entity, whole_columns(sources, entity), strict=True)}
    inputs, low, step, is_switch = _inputs(sources, task)
    series = Series(
        periods, codes, np.empty(0), {}, inputs.astype(np.int64), low, step, np.flatnonzero(is_switch), False
    )

    present = np.concatenate([np.unique(series.keys_of(flat(domain))) for domain in sources])
    keys, rows, slots = np.unique(present), sum(len(domain.y) for domain in sources), dict[int, int]()
    several_rows = rows > SEVERAL_ROWS * len(present)
    for index, column in enumerate(task.columns):
        is_slot = column.role == "calendar" and column.levels and any(np.ptp(flat(d)[:, index]) for d in sources)
        if (
            is_slot
            and several_rows
            and len(keys) * len(column.levels) * math.prod(slots.values()) <= MOST_SLOT_CELLS * rows
        ):
            slots[index] = len(column.levels)
    return replace(series, keys=keys, slots=slots, several_rows=several_rows)


def _inputs(sources: Sources, task: Task) -> np.ndarray:
    """(4, inputs): the column, the low value, the step, and whether it is a switch. Switches come first."""
    switches, numbers = [], []
    known = [index for index, column in enumerate(task.columns) if column.role == "input"]
    for index, values in zip(known, whole_columns(sources, known), strict=True):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if low < high and not ((values > low) & (values < high)).any():
            off, on = (low, high) if (values == low).sum() >= (values == high).sum() else (high, low)
            switches.append((index, off, on - off, 1))
        elif task.columns[index].kind != "category":
            numbers.append((index, 0, 1, 0))
    return np.array([*switches, *numbers][:MOST_INPUTS]).reshape(-1, 4).T.copy()
