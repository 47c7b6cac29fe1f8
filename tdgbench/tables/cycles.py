"""Inputs made from a row's date. The time itself is no input, but its place in the day, week and year is."""

import numpy as np

from tdgbench.tables.dates import DAY
from tdgbench.tables.periods import usual_gap

LENGTHS = {"hour of day": DAY, "day of week": 7 * DAY, "time of year": 365.2425 * DAY}
_STEPS = {"hour of day": 3600.0, "day of week": DAY}  # these are categories; the year is a smooth circle


def cycles_in(times: np.ndarray) -> list[str]:
    """The cycles that the table runs through about twice or more, with rows at several places in each."""
    span, gap = np.ptp(times), usual_gap(times)
    return [name for name, length in LENGTHS.items() if span >= 1.9 * length and gap <= 0.6 * length]


def is_category(cycle: str) -> bool:
    return cycle in _STEPS


def cycle_inputs(cycle: str, times: np.ndarray) -> np.ndarray:
    """(rows, 1) codes, or (rows, 2) points on a circle."""
    into = np.maximum(times - np.floor(times / LENGTHS[cycle]) * LENGTHS[cycle], 0)  # far quicker than %
    if is_category(cycle):
        return np.floor(into / _STEPS[cycle])[:, None]
    angle = 2 * np.pi * into / LENGTHS[cycle]
    return np.column_stack([np.sin(angle), np.cos(angle)])
