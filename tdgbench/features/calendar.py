"""Inputs made from a row's date. The time itself is no input, but its place in the day, week and year is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain, Task
from tdgbench.core.dates import DAY, YEAR, usual_gap
from tdgbench.features.steps import Fitted, Sources, Step

Cycle = Literal["hour of day", "day of week", "time of year"]
LENGTHS: dict[Cycle, float] = {"hour of day": DAY, "day of week": 7 * DAY, "time of year": YEAR}
WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")  # from 1 January 1970
_LEVELS = {"hour of day": tuple(f"{hour:02}:00" for hour in range(24)), "day of week": WEEKDAYS}


@dataclass(frozen=True, eq=False)
class Calendar(Step):
    cycles: tuple[Cycle, ...]

    def task(self, task: Task) -> Task:
        return task.with_columns([*task.columns, *(column for cycle in self.cycles for column in _columns(cycle))])

    def apply(self, rows: Domain) -> Domain:
        return replace(rows, x=np.hstack([rows.x, *(cycle_inputs(cycle, rows.row_times) for cycle in self.cycles)]))


def fit_calendar(sources: Sources, task: Task, allowed: Iterable[str]) -> Fitted:
    cycles = cycles_in(np.concatenate([domain.row_times for domain in sources]), allowed) if allowed else ()
    return Calendar(cycles).on(sources) if cycles else (None, sources)


def cycles_in(times: np.ndarray, allowed: Iterable[str]) -> tuple[Cycle, ...]:
    """Those that the rows run through about twice or more, at several places in each."""
    span, gap = np.ptp(times), usual_gap(times)
    return tuple(c for c, length in LENGTHS.items() if c in allowed and span >= 1.9 * length and gap <= 0.6 * length)


def cycle_inputs(cycle: Cycle, times: np.ndarray) -> np.ndarray:
    """(rows, 1) codes, or (rows, 2) points on the year's circle."""
    length = LENGTHS[cycle]
    into = np.maximum(times - np.floor(times / length) * length, 0)  # far quicker than %
    if cycle in _LEVELS:
        return np.floor(into / (length / len(_LEVELS[cycle])))[:, None]
    return np.column_stack([np.sin(2 * np.pi * into / length), np.cos(2 * np.pi * into / length)])


def _columns(cycle: Cycle) -> list[Column]:
    if cycle in _LEVELS:
        return [Column(cycle, "category", "calendar", _LEVELS[cycle])]
    return [Column(f"{cycle}: {wave}", role="calendar") for wave in ("sine", "cosine")]
