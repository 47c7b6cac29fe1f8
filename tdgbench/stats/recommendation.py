"""Which method to deploy and how long to keep a model, from the errors on a few tested periods.

docs/explanation/advice.md states the rules. An error is never better for being higher.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

SMALL_GAP = 0.01  # A gap of this share of the error never counts, however steady it is.
LARGE_GAP = 0.15  # One of this share always counts, so that a single terrible period cannot pass for noise.
WORTH_RETRAINING = 0.05  # the share of further error that an older model may have
RANGE_LEVEL = 0.8  # the chance that the next period's score lies in its range


@dataclass(frozen=True)
class Roles:
    """The two methods that the rule names."""

    default: str  # It is recommended unless another method is clearly better.
    constant: str  # It learns nothing from the inputs, so a model must clearly beat it.


def choose(errors: Mapping[str, np.ndarray], roles: Roles) -> str:
    """Of the methods that clearly beat the constant, return the default, unless the best one clearly beats it.

    `errors` has each method's error on each period. Of methods with equal errors, the first counts as the best.
    """
    useful = list(errors)
    if roles.constant in errors:
        useful = [name for name in errors if clearly_worse(errors[roles.constant], errors[name])]
    if not useful:
        return roles.constant
    best = min(useful, key=lambda name: errors[name].mean())
    if roles.default in useful and not clearly_worse(errors[roles.default], errors[best]):
        return roles.default
    return best


def clearly_worse(errors: np.ndarray, other_errors: np.ndarray) -> bool:
    """Return whether `errors` exceed `other_errors`, on the same periods, by more than one standard error.

    The gap that is needed stays between `SMALL_GAP` and `LARGE_GAP` of the mean of `errors`.
    """
    gaps = errors - other_errors
    size = abs(errors.mean())
    needed = np.clip(standard_error(gaps), SMALL_GAP * size, LARGE_GAP * size)
    return bool(gaps.mean() > needed)


def is_still_good(older_errors: np.ndarray, fresh_errors: np.ndarray) -> bool:
    """Return whether an older model's further error, plus one standard error, is too small to retrain for.

    One period cannot show that, since it gives no standard error.
    """
    gaps = older_errors - fresh_errors
    if len(gaps) < 2:
        return False
    return bool(gaps.mean() + standard_error(gaps) <= WORTH_RETRAINING * abs(fresh_errors.mean()))


def standard_error(values: np.ndarray) -> float:
    """Return the standard error of the mean of `values`, or 0 for a single value."""
    if len(values) < 2:
        return 0.0
    return float(values.std(ddof=1) / math.sqrt(len(values)))


def next_period(scores: np.ndarray) -> tuple[float, float] | None:
    """Return Student's t prediction interval for one more period's score, or None from a single score."""
    from scipy.special import stdtrit

    count = len(scores)
    if count < 2:
        return None
    quantile = stdtrit(count - 1, (1 + RANGE_LEVEL) / 2)
    margin = quantile * scores.std(ddof=1) * math.sqrt(1 + 1 / count)
    return float(scores.mean() - margin), float(scores.mean() + margin)
