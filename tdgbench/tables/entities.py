"""Finding the columns that name a series, from when their values come back.

A panel shows itself in two ways: a series has one row at a time, and its rows follow each other at the table's usual
step. Columns that are drawn at random can do either, but not both.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tdgbench.core.periods import Periods

NEWEST_ROWS, FEWEST_TIMES = 50_000, 4  # that are looked at
MOST_COLUMNS = 4
SLACK = 0.15  # of a step: months differ in length, and a sensor's clock wanders
FEWEST_REGULAR = 0.25  # of a series' rows follow its last one at the usual step
REPEATS = 0.1  # rows that share a series and a time, as a share of the regular ones; chance gives about 0.5
TESTED_PERIODS = 4  # the last ones, whose labels take no part in `follows_the_season`


@dataclass(frozen=True)
class _Pattern:
    distinct: float  # the share of the rows that are the only or first one of their series at their time
    regular: float  # the share of those that come one step after their series' last

    @property
    def is_panel(self) -> bool:
        return self.regular >= FEWEST_REGULAR and 1 - self.distinct <= REPEATS * self.regular**2


def find_entity(candidates: Mapping[str, np.ndarray], times: np.ndarray) -> list[str] | None:
    """The fewest columns that name the series; none if the table is one series; None if it shows no series.

    The rows are in order of time. Of candidates that do equally well, the first is taken.
    """
    moments = np.unique(times)
    if len(moments) < 3:
        return None
    start = np.searchsorted(times, min(times[-NEWEST_ROWS:][0], moments[-FEWEST_TIMES:][0]))
    codes = {name: pd.factorize(values[start:], use_na_sentinel=False)[0] for name, values in candidates.items()}
    times = times[start:]

    def pattern(names: list[str]) -> _Pattern:
        keys = np.zeros(len(times), np.int64)
        for name in names:
            keys = pd.factorize(keys * len(times) + codes[name])[0]
        return _pattern(keys, times)

    chosen, now = list[str](), pattern([])
    while len(chosen) < MOST_COLUMNS and not (now.is_panel and now.distinct > 0.99):
        trials = {name: pattern([*chosen, name]) for name in codes if name not in chosen}
        better = {
            n: own for n, own in trials.items() if own.regular >= FEWEST_REGULAR and _merit(own) > 1.02 * _merit(now)
        }
        if not better:
            break
        chosen.append(best := max(better, key=lambda name: (better[name].is_panel, round(_merit(better[name]), 2))))
        now = better[best]
    for name in list(chosen):  # a state, once its regions are in
        if _merit(pattern(fewer := [other for other in chosen if other != name])) >= _merit(now):
            chosen = fewer
    return chosen if now.is_panel else None


def _merit(pattern: _Pattern) -> float:
    return pattern.distinct * pattern.regular


def _pattern(keys: np.ndarray, times: np.ndarray) -> _Pattern:
    order, (moments, ranks) = np.argsort(keys, kind="stable"), np.unique(times, return_inverse=True)
    same = np.diff(keys[order]) == 0
    gaps, steps = np.diff(times[order])[same], np.diff(ranks[order])[same]
    distinct = len(times) - np.count_nonzero(steps == 0)
    if not len(gaps := gaps[steps > 0]):
        return _Pattern(distinct / len(times), 0)
    regular = np.count_nonzero(np.abs(gaps / np.quantile(gaps, 0.5, method="lower") - 1) <= SLACK)
    if len(times) >= 2 * len(moments):  # the series share their times, which may be uneven, as a survey's years are
        regular = max(regular, np.count_nonzero(steps == 1))
    return _Pattern(distinct / len(times), regular / (distinct - len(np.unique(keys[ranks == 0]))))


def follows_the_season(y: np.ndarray, numbers: np.ndarray, periods: Periods) -> bool:
    """Whether the periods' means, less their trend, differ by their place in the season: a one-way F test."""
    means = pd.Series(y).groupby(numbers).mean()[:-TESTED_PERIODS]
    phases = np.array([periods.phase(number) for number in means.index])
    if (groups := len(set(phases))) < 2 or len(means) < 1.5 * groups + 2:
        return False
    from scipy.special import fdtrc

    left = means - np.polyval(np.polyfit(means.index - means.index[0], means, 1), means.index - means.index[0])
    within = float(np.square(left - left.groupby(phases).transform("mean")).sum()) + 1e-300
    ratio = (np.square(left).sum() - within) / (groups - 1) / (within / (len(means) - groups))
    return bool(fdtrc(groups - 1, len(means) - groups, ratio) < 0.001)
