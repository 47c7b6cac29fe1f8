"""Which method to deploy: the one with the least expected error on the next period.

docs/explanation/advice.md has the rule.
A few periods say little, so each method's measured lead over a strong default is shrunk towards what is usual for it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

BETWEEN_TABLES = 0.12  # the standard deviation of how far behind the default a method is, as a share of the error
BETWEEN_PERIODS = 0.05  # and of one period's, before any is seen and on many rows
SMALL_LOSS = 0.01  # that a simpler method may cost
NO_HELP = 0.05  # the inputs are shown not to help if a gain of this size is ruled out
CLOSE = 0.15  # of the error: how far behind the best a method may be for a prior to speak for it
RANGE = 0.8
MOST_EXCESS = 1.6  # of the range's upper end, in times the greatest score


@dataclass(frozen=True)
class Priors:
    """What is expected of the methods before any test."""

    behind: Mapping[str, float]  # how far behind the best each is, as a share of the error
    others_behind: float
    constant: str  # the method that learns nothing from the inputs


@dataclass(frozen=True)
class Recommendation:
    method: str
    errors: dict[str, float]  # measured, of the methods that finished on every period, simplest first
    default: str  # what it would be with no evidence
    expected: str  # the one with the least expected error, if `method` is a simpler one that is nearly as good
    is_sure: bool = True  # of the constant: a gain from the inputs is ruled out

    @property
    def best(self) -> str:
        """The least measured error; of equals, the simplest."""
        return min(self.errors, key=self.errors.__getitem__)


def choose(errors: Mapping[str, np.ndarray], rows: float, priors: Priors) -> Recommendation:
    """`errors` has each method's error on each period, simplest method first. `rows` is the size of a period."""
    means = {name: float(own.mean()) for name, own in errors.items()}
    learners = [name for name in errors if name != priors.constant]
    usual = {name: priors.behind.get(name, priors.others_behind) for name in learners}
    default = min(learners, key=usual.__getitem__, default=priors.constant)
    if priors.constant in errors:
        gains = {name: behind(errors[priors.constant], errors[name], rows) for name in learners}
        # A large gain counts however unsteady it is.
        learners = [name for name, (gain, error) in gains.items() if gain > max(SMALL_LOSS, min(error, CLOSE))]
        if not learners:
            is_sure = all(gain + 2 * error < NO_HELP for gain, error in gains.values())
            return Recommendation(priors.constant, means, default, priors.constant, is_sure)
    best = min(learners, key=means.__getitem__)
    learners = [name for name in learners if behind(errors[name], errors[best], rows)[0] <= CLOSE]

    expected = {}
    for name in learners:
        (measured, error), prior = behind(errors[name], errors[default], rows), usual[name] - usual[default]
        expected[name] = prior + (measured - prior) * BETWEEN_TABLES**2 / (BETWEEN_TABLES**2 + error**2)
    least = min(learners, key=expected.__getitem__)
    simplest = next(name for name in learners if expected[name] <= expected[least] + SMALL_LOSS)
    return Recommendation(simplest, means, default, least)


def next_period(scores: np.ndarray) -> tuple[float, float] | None:
    """A t prediction interval for one more period, holding those seen. None from one.

    It is taken on a log scale if it can be. From a few unlike scores its upper end is then absurd, and is cut.
    """
    from scipy.special import stdtrit

    if (count := len(scores)) < 2:
        return None

    def ends(values: np.ndarray) -> np.ndarray:
        margin = stdtrit(count - 1, (1 + RANGE) / 2) * values.std(ddof=1) * math.sqrt(1 + 1 / count)
        return values.mean() + np.array([-margin, margin])

    low, high = ends(scores)
    if scores.min() > 0:
        low, high = np.exp(np.minimum(ends(np.log(scores)), np.log(MOST_EXCESS * scores.max())))
    return float(min(low, scores.min())), float(max(high, scores.max()))


def behind(own: np.ndarray, other: np.ndarray, rows: float) -> tuple[float, float]:
    """The difference as a share of the greater error, and its standard error, with one made-up usual period."""
    shares = (own - other) / (max(abs(own.mean()), abs(other.mean())) or 1)
    squares = np.square(shares - shares.mean()).sum() + BETWEEN_PERIODS**2 + 1 / rows
    return float(shares.mean()), float(squares**0.5 / len(shares))
