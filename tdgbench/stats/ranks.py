"""Ranks of methods, and Friedman's and Nemenyi's tests on ranks over data sets."""

import math

import numpy as np

from tdgbench.stats.comparison import CONFIDENCE


def shared_ranks(losses: np.ndarray) -> np.ndarray:
    """1 for the least. Losses that are equal but for rounding share the mean of their ranks."""
    equal = np.isclose(losses[:, None], losses, rtol=1e-9, atol=0)
    return ((losses < losses[:, None]) & ~equal).sum(axis=1) + (equal.sum(axis=1) + 1) / 2


def friedman(ranks: np.ndarray) -> float:
    """The chance of mean ranks so unlike if all methods were alike. `ranks` is (methods, data sets), three or more."""
    from scipy.stats import friedmanchisquare

    return float(friedmanchisquare(*ranks).pvalue) if np.ptp(ranks) else 1.0


def critical_difference(methods: int, datasets: int) -> float:
    """Nemenyi's: two mean ranks that are further apart than this differ clearly."""
    from scipy.stats import studentized_range

    quantile = float(studentized_range.ppf(CONFIDENCE, methods, math.inf))
    return quantile * math.sqrt(methods * (methods + 1) / (12 * datasets))


def cliques(mean_ranks: np.ndarray, difference: float) -> list[tuple[int, int]]:
    """The first and last place of each longest run of ascending `mean_ranks` that lie within `difference`."""
    ends = np.searchsorted(mean_ranks, mean_ranks + difference, side="right") - 1
    return [
        (first, int(last)) for first, last in enumerate(ends) if last > (max(first, ends[first - 1]) if first else 0)
    ]
