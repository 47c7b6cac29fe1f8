"""Cutting a table's times into periods, and the periods that come after the table."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tdgbench.core.data import Domain
from tdgbench.core.dates import DAY, usual_gap
from tdgbench.core.periods import EVERY, Periods
from tdgbench.core.table_spec import TableSpec
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.limits import require_within
from tdgbench.wording import counted

USUAL_DOMAINS = 10
FEWEST_PERIODS = 8  # A unit that is guessed must give this many periods,
FEWEST_ROWS = 5  # with this many rows in each on average.
FARTHEST_COUNTED = 400  # periods


@dataclass(frozen=True)
class Span:
    """The periods that a table covers."""

    periods: Periods
    first: int  # the numbers of the first and the last period
    last: int
    phases: tuple[int, ...] = ()  # If the table skips places of the season, such as weekends, these are those it has.

    @classmethod
    def of(cls, periods: Periods, numbers: np.ndarray) -> Self:
        """Return the span of these sorted period numbers. It takes two seasons to tell that a place is skipped."""
        first = int(numbers[0])
        last = int(numbers[-1])
        phases = sorted({periods.phase(number) for number in distinct_sorted(numbers).tolist()})
        if len(phases) < periods.season and last - first >= 2 * periods.season:
            return cls(periods, first, last, tuple(phases))
        return cls(periods, first, last)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The times at which the first period starts and the last one ends."""
        return self.periods.start(self.first), self.periods.start(self.last + 1)

    def coming(self) -> Iterator[int]:
        """Yield the numbers of the periods after the table, less those that it would skip."""
        for number in itertools.count(self.last + 1):
            if not self.phases or self.periods.phase(number) in self.phases:
                yield number

    def periods_ahead(self, number: int) -> int:
        """Return a period's horizon. For a table with no weekends, Monday is one period after Friday."""
        distance = number - self.last
        if not self.phases or not 0 < distance <= FARTHEST_COUNTED:
            return distance
        return 1 + len(list(itertools.takewhile(lambda coming: coming < number, self.coming())))


def with_periods(spec: TableSpec, times: np.ndarray) -> TableSpec:
    """Return the spec with its periods: those declared, the longest unit that gives enough, or equal shares."""
    if spec.every or spec.domains:
        return spec
    if spec.is_dated:
        distinct = np.unique(times)
        days = np.unique(np.floor(distinct / DAY)) * DAY
        for every in reversed(EVERY):
            count = len(np.unique(Periods(every).numbers(days)))
            if min(FEWEST_PERIODS, len(distinct)) <= count <= len(times) / FEWEST_ROWS:
                return spec.deciding("every", every, f"it is the longest unit that gives enough periods ({count:,})")
    reason = "no calendar unit gives enough periods and rows" if spec.is_dated else "the time is not a date"
    return spec.deciding("domains", USUAL_DOMAINS, reason)


def periods_of(spec: TableSpec, times: np.ndarray) -> Periods:
    """Return the periods that the spec asks for. Rows of one time stay together, which may leave fewer."""
    if spec.every:
        return Periods(spec.every)
    assert spec.domains
    times = np.sort(times)
    distinct = distinct_sorted(times)
    starts = distinct
    if len(distinct) > spec.domains:
        starts = np.unique(times[np.arange(spec.domains) * len(times) // spec.domains])
    return Periods("", (*starts.tolist(), float(distinct[-1] + usual_gap(distinct))), spec.is_dated)


def domains_of(rows: Domain, periods: Periods) -> list[Domain]:
    """Return a domain for each period of these rows, which are in order of their periods."""
    numbers = periods.numbers(rows.row_times)
    edges = [0, *np.flatnonzero(np.diff(numbers)) + 1, len(numbers)]
    return [
        replace(rows.subset(slice(start, end)), time=periods.middle(int(numbers[start])))
        for start, end in itertools.pairwise(edges)
    ]


def distinct_sorted(values: np.ndarray) -> np.ndarray:
    """Return the distinct values of a sorted array, more quickly than `np.unique` does."""
    return values[np.append(True, values[1:] != values[:-1])]


def require_enough(name: str, spec: TableSpec, count: int, fewest: int) -> None:
    """Raise if the table called `name` has too few periods, or too many."""
    require_within("periods", count, name, f"give {option('every')} a longer period, or give {option('domains')}")
    if count >= fewest:
        return
    if spec.every == "day":
        cure = f"give {option('domains')}"
    elif spec.every:
        cure = f"give {option('every')} a shorter period, or give {option('domains')}"
    elif spec.domains and spec.domains < fewest:
        cure = f"raise {option('domains')}"
    else:
        cure = "the time has too few distinct values"
    found = counted(count, spec.every or "period")
    raise TdgError(f"{name} covers {found}, but at least {fewest} periods are needed; {cure}")
