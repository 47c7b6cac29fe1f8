"""One method's record over several data sets: its error ratio to another, and its win rate."""

import math
from dataclasses import dataclass

import numpy as np

from tdgbench.stats.comparison import CONFIDENCE

RESAMPLES = 4000
FEWEST_DATASETS = 5  # with fewer, a bootstrap over them says little but their range


@dataclass(frozen=True)
class Estimate:
    value: float
    datasets: int
    low: float | None = None
    high: float | None = None


def error_ratio(errors: np.ndarray, baseline: np.ndarray, floors: np.ndarray) -> Estimate:
    """The geometric mean over the data sets. An error under its floor counts as the floor, or a 0 would decide all."""
    floors = np.maximum(floors, np.finfo(float).tiny)
    logs = bootstrapped_mean(np.log(np.maximum(errors, floors) / np.maximum(baseline, floors)))
    low, high = (None if end is None else math.exp(end) for end in (logs.low, logs.high))
    return Estimate(math.exp(logs.value), logs.datasets, low, high)


def win_rate(ranks: np.ndarray, rivals: np.ndarray) -> Estimate:
    """The share of the other methods that it beats, a tie counting half, from its rank among `rivals` on each."""
    return bootstrapped_mean((rivals - ranks) / (rivals - 1))


def bootstrapped_mean(values: np.ndarray) -> Estimate:
    """With the expanded percentile interval, since the plain one is too narrow on few values."""
    from scipy.special import ndtr, stdtrit

    count = len(values)
    if count < FEWEST_DATASETS:
        return Estimate(float(values.mean()), count)
    tail = ndtr(math.sqrt(count / (count - 1)) * stdtrit(count - 1, (1 - CONFIDENCE) / 2))
    means = np.random.default_rng(0).choice(values, (RESAMPLES, count)).mean(axis=1)
    return Estimate(float(values.mean()), count, *np.quantile(means, [tail, 1 - tail]).tolist())
