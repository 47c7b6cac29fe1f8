"""Cutting a table's times into periods."""

import numpy as np

from tdgbench.core.dates import DAY, usual_gap
from tdgbench.core.periods import EVERY, Periods
from tdgbench.errors import TdgError, unknown
from tdgbench.options import option
from tdgbench.reading.limits import LIMITS, require_within
from tdgbench.wording import counted

USUAL_DOMAINS = 10
_FEWEST_CHOSEN, _FEWEST_ROWS = 8, 5  # periods, and rows in each, when the unit is left open


def require_valid_cut(every: str | None, domains: int | None) -> None:
    if every is not None and domains is not None:
        raise TdgError(f"give {option('every')} or {option('domains')}, not both")
    if every is not None and every.lower() not in EVERY:
        raise unknown("period", every, EVERY)
    if domains is not None and not 2 <= domains <= LIMITS["periods"]:
        raise TdgError(f"{option('domains')} must be between 2 and {LIMITS['periods']:,}, not {domains}")


def cut(times: np.ndarray, calendar: bool, every: str | None, domains: int | None) -> Periods:
    """`times` is sorted. With neither option: the longest calendar unit that gives enough periods, or equal shares."""
    if every:
        return Periods(every.lower())
    count, distinct = domains or USUAL_DOMAINS, np.unique(times)
    if calendar and not domains:
        days = np.unique(np.floor(distinct / DAY)) * DAY
        for periods in map(Periods, reversed(EVERY)):
            if min(_FEWEST_CHOSEN, len(distinct)) <= len(np.unique(periods.numbers(days))) <= len(times) / _FEWEST_ROWS:
                return periods
    # Rows of one time stay together, so many ties can leave fewer periods than were asked for.
    starts = distinct if len(distinct) <= count else np.unique(times[np.arange(count) * len(times) // count])
    return Periods("", (*starts.tolist(), float(distinct[-1] + usual_gap(distinct))), calendar)


def require_enough(table: str, periods: Periods, count: int, asked: int | None, fewest: int) -> None:
    require_within("periods", count, table, f"give {option('every')} a longer period, or give {option('domains')}")
    if count < fewest:
        cure = f"raise {option('domains')}" if asked and asked < fewest else "the time has too few distinct values"
        if periods.every:
            cure = (
                f"give {option('every')} a shorter period, or " * (periods.every != "day") + f"give {option('domains')}"
            )
        found = counted(count, periods.every or "period")
        raise TdgError(f"{table} covers {found}, but at least {fewest} periods are needed; {cure}")
