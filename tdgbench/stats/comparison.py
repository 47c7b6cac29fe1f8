"""Is one method's error really below another's? An interval that covers both the seeds and the test rows.

Two methods are scored on the same rows, so rows are paired. Neighbouring rows err together, so the unit is a block of
consecutive rows (batch means). The variance over blocks and each method's variance over seeds add up, and the interval
is Student's with cautious Welch-Satterthwaite degrees of freedom. docs/reports.md has the formulas.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdgbench.metrics import MOST_BLOCKS

CONFIDENCE = 0.95
FEWEST_BLOCKS = 4  # with fewer, that is under 16 rows, the interval is unbounded
SEED_CAUTION = 0.9  # the upper confidence limit of a seed variance that the degrees of freedom allow for

Variance = tuple[float, int]  # an estimate, and its degrees of freedom


@dataclass(frozen=True, eq=False)
class Losses:
    """What a comparison needs of one method's losses on one data set."""

    by_seed: np.ndarray  # (seeds,) scores
    by_block: np.ndarray  # (blocks,) mean losses, over the seeds too
    weights: np.ndarray  # (blocks,) each block's share of the score
    rows: tuple  # equal for methods that were scored on the same rows

    @property
    def mean(self) -> float:
        return float(self.by_seed.mean())


@dataclass(frozen=True)
class Difference:
    """The first method's score minus the second's, so below zero the first is better."""

    mean: float
    low: float
    high: float
    covers_seeds: bool  # False if either method has one seed: the interval then leaves out its luck in training

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0


def summarise(targets: Sequence[np.ndarray], sizes: Sequence[np.ndarray] = (), *, rows: tuple = ()) -> Losses:
    """From a (seeds, rows) array of losses for each target, oldest first. Targets weigh the same, whatever their sizes.

    With `sizes`, each column is the mean of that many consecutive rows.
    """
    sizes = sizes or [np.ones(target.shape[1], np.int64) for target in targets]
    losses = np.concatenate(targets, axis=1, dtype=np.float64)  # (seeds, all columns)
    weight = np.concatenate([own / (len(targets) * own.sum()) for own in sizes])
    count = min(MOST_BLOCKS, math.isqrt(sum(int(own.sum()) for own in sizes)))
    _, block = np.unique(((weight.cumsum() - weight / 2) * count).astype(int), return_inverse=True)
    weights = np.bincount(block, weight)
    by_block = np.bincount(block, weight * losses.mean(axis=0)) / weights
    return Losses((losses * weight).sum(axis=1), by_block, weights, rows or tuple(int(own.sum()) for own in sizes))


def pair_count(methods: int) -> int:
    """The comparisons to correct for when the scores themselves decide which pair is looked at, as with "the best"."""
    return max(1, math.comb(methods, 2))


def compare(first: Losses | None, second: Losses | None, *, comparisons: int = 1) -> Difference | None:
    """An interval such that `comparisons` of them hold together (Bonferroni). None unless the rows can be paired."""
    from scipy.special import chdtri, stdtrit

    if first is None or second is None or first.rows != second.rows:
        return None
    mean, blocks = first.mean - second.mean, len(first.weights)
    covers_seeds = min(len(first.by_seed), len(second.by_seed)) > 1
    if blocks < FEWEST_BLOCKS:
        return Difference(mean, -math.inf, math.inf, covers_seeds)

    by_rows = _row_variance(first.weights * (first.by_block - second.by_block - mean))
    by_seeds = [(float(s.var(ddof=1)) / len(s), len(s) - 1) for s in (first.by_seed, second.by_seed) if len(s) > 1]
    margin = 1e-6 * max(abs(first.mean), abs(second.mean))  # for rounding
    if variance := sum(part for part, _ in [by_rows, *by_seeds]):
        # A few seeds often agree by chance, which would earn the pair the rows' many degrees of freedom.
        at_worst = [(part * degrees / float(chdtri(degrees, SEED_CAUTION)), degrees) for part, degrees in by_seeds]
        freedom = min(_freedom([by_rows, *by_seeds]), _freedom([by_rows, *at_worst]))
        margin = max(margin, float(stdtrit(freedom, 1 - (1 - CONFIDENCE) / (2 * comparisons))) * math.sqrt(variance))
    return Difference(mean, mean - margin, mean + margin, covers_seeds)


def _row_variance(residuals: np.ndarray) -> Variance:
    """Of a sum of weighted block residuals. Neighbouring blocks that move together widen it, and never narrow it."""
    blocks = len(residuals)
    squares = residuals @ residuals + 2 * max(0.0, residuals[1:] @ residuals[:-1])
    return float(squares) * blocks / (blocks - 1), blocks - 1


def _freedom(parts: Sequence[Variance]) -> float:
    """Satterthwaite's degrees of freedom for a sum of variances."""
    total = sum(part for part, _ in parts)
    return 1 / sum((part / total) ** 2 / degrees for part, degrees in parts)
