"""One method's record over several data sets: its error ratio to another, and its win rate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tdgbench.stats.comparison import CONFIDENCE

RESAMPLES, ROTATIONS = 4000, 20_000
FEWEST_DATASETS = 5  # with fewer, an interval over them says little but their range
ROUNDING = 1e-9  # a ratio that is this near to 1 is no lead, however steady


@dataclass(frozen=True)
class Estimate:
    value: float
    datasets: int
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Ratio(Estimate):
    """The interval is its own. `p` is two-sided, and after `corrected` allows for the other contenders."""

    p: float | None = None
    logs: Mapping[object, float] = field(default_factory=dict, repr=False, compare=False)  # by data set

    @property
    def verdict(self) -> str:
        if self.p is None or self.p > 1 - CONFIDENCE:
            return "unclear"
        return "better" if self.value < 1 else "worse"


def error_ratio(errors: np.ndarray, baseline: np.ndarray, floors: np.ndarray, names: Sequence[str] = ()) -> Ratio:
    """The geometric mean over the data sets, with Student's interval and test on the logarithms.

    An error under its floor counts as the floor, or a 0 would decide all. `names` are those of the data sets.
    """
    from scipy.special import stdtr, stdtrit  # scipy.stats is slow to import

    floors = np.maximum(floors, np.finfo(float).tiny)
    logs = np.log(np.maximum(errors, floors) / np.maximum(baseline, floors))
    mean, count = float(logs.mean()), len(logs)
    if count < FEWEST_DATASETS:
        return Ratio(math.exp(mean), count)
    error = max(logs.std(ddof=1) / math.sqrt(count), ROUNDING)
    margin, p = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error, float(2 * stdtr(count - 1, -abs(mean) / error))
    by_dataset: dict[object, float] = dict(zip(names or range(count), logs.tolist(), strict=True))
    return Ratio(math.exp(mean), count, math.exp(mean - margin), math.exp(mean + margin), p, by_dataset)


def corrected(ratios: Mapping[str, Ratio]) -> dict[str, Ratio]:
    """By Westfall and Young's step-down method, which bounds the chance of any false verdict among them.

    A p becomes the chance that luck gives one as small to any contender whose own is not smaller. Contenders rise and
    fall together, so that chance is found by a rotation test. A t statistic measures the angle between the log ratios
    and (1, ..., 1); with no true difference, a random direction would do as well.
    """
    from scipy.special import betainccinv

    tested = sorted((ratio.p, name) for name, ratio in ratios.items() if ratio.p is not None)
    if len(tested) < 2:
        return dict(ratios)
    datasets = sorted({dataset for _, name in tested for dataset in ratios[name].logs}, key=str)
    logs = np.array([[ratios[name].logs.get(dataset, np.nan) for dataset in datasets] for _, name in tested])
    has, logs = np.isfinite(logs), np.nan_to_num(logs)  # (contenders, data sets)
    directions = np.random.default_rng(0).normal(size=(len(datasets), ROTATIONS))
    lengths = np.square(logs).sum(axis=1, keepdims=True) * (has @ np.square(directions))
    squared_cosines = np.square(logs @ directions) / np.where(lengths > 0, lengths, 1)  # (contenders, rotations)
    found, chance = dict(ratios), 0.0
    for place, (p, name) in enumerate(tested):
        needed = betainccinv(0.5, (has[place:].sum(axis=1, keepdims=True) - 1) / 2, p)
        chance = max(chance, p, float((squared_cosines[place:] >= needed).any(axis=0).mean()))
        found[name] = replace(ratios[name], p=chance)
    return found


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
