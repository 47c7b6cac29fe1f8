"""Cutting time into periods. Each has a whole number, and the numbers run on beyond the table at both ends."""

from dataclasses import dataclass

import numpy as np

from tdgbench.errors import TdgError, unknown
from tdgbench.tables.dates import DAY, moments_of, seconds_of
from tdgbench.tables.limits import LIMITS

EVERY = ("day", "week", "month", "quarter", "year")
USUAL_DOMAINS = 10
_FEWEST_CHOSEN, _FEWEST_ROWS = 8, 5  # periods, and rows in each, when the unit is left open
_DAYS = {"day": (1, 0), "week": (7, 3)}  # the length, and the days from a period's start to 1970: weeks start on Monday
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Periods:
    every: str = ""  # a calendar unit, or else:
    edges: tuple[float, ...] = ()  # each period's start, and the end of the last

    def numbers(self, times: np.ndarray) -> np.ndarray:
        if self.every in _DAYS:
            length, lead = _DAYS[self.every]
            return ((times // DAY + lead) // length).astype(np.int64)
        if self.every:
            return moments_of(times).astype("datetime64[M]").astype(np.int64) // _MONTHS[self.every]
        beyond = times - np.clip(times, self.edges[0], self.edges[-1])
        inside = np.maximum(np.searchsorted(self.edges, times, side="right") - 1, 0)
        return inside + np.clip(np.floor(beyond / self._width), -1e15, 1e15).astype(np.int64)

    def start(self, number: int) -> float:
        if self.every in _DAYS:
            length, lead = _DAYS[self.every]
            return float(number * length - lead) * DAY
        if self.every:
            return float(seconds_of(np.array(number * _MONTHS[self.every]).astype("datetime64[M]")))
        inside = min(max(number, 0), len(self.edges) - 1)
        return float(self.edges[inside] + (number - inside) * self._width)

    def middle(self, number: int) -> float:
        return (self.start(number) + self.start(number + 1)) / 2

    def label(self, number: int, calendar: bool) -> str:
        start = self.start(number)
        if not calendar:
            return f"from {start:.10g}"
        moment = str(moments_of(np.array(start)))
        day = moment.partition("T")[0]
        if not self.every:
            return f"from {day if self._width >= 7 * DAY else moment.replace('T', ' ')}"
        quarter = f"{day[:-6]}-Q{number % 4 + 1}"
        return {"day": day, "week": f"week of {day}", "month": day[:-3], "quarter": quarter, "year": day[:-6]}[
            self.every
        ]

    @property
    def _width(self) -> float:
        return (self.edges[-1] - self.edges[0]) / (len(self.edges) - 1)


def require_valid_cut(every: str | None, domains: int | None) -> None:
    if every is not None and domains is not None:
        raise TdgError("give --every or --domains, not both")
    if every is not None and every.lower() not in EVERY:
        raise unknown("period", every, EVERY)
    if domains is not None and not 2 <= domains <= LIMITS["periods"]:
        raise TdgError(f"--domains must be between 2 and {LIMITS['periods']:,}, not {domains}")


def cut(times: np.ndarray, calendar: bool, every: str | None, domains: int | None) -> Periods:
    """`times` is sorted. With neither option: the longest calendar unit that gives enough periods, or equal shares."""
    if every:
        return Periods(every.lower())
    if calendar and not domains:
        enough, days = min(_FEWEST_CHOSEN, len(np.unique(times))), np.unique(np.floor(times / DAY)) * DAY
        for periods in map(Periods, reversed(EVERY)):
            if enough <= len(np.unique(periods.numbers(days))) <= len(times) / _FEWEST_ROWS:
                return periods
    count, distinct = domains or USUAL_DOMAINS, np.unique(times)
    # Rows of one time stay together, so many ties can leave fewer periods than were asked for.
    starts = distinct if len(distinct) <= count else np.unique(times[np.arange(count) * len(times) // count])
    return Periods(edges=(*starts.tolist(), float(distinct[-1] + usual_gap(distinct))))


def usual_gap(times: np.ndarray) -> float:
    gaps = np.diff(np.unique(times))
    return float(np.median(gaps)) if len(gaps) else 1.0
