"""The set of best methods, by simulation. Run this file for the rates in docs/statistics.md."""

import math

import numpy as np
import pytest

from tdgbench.stats.comparison import Contrasts, summarise

METHODS, BLOCKS = 16, 20
DESIGNS = {"3 seeds": (3, 1), "1 seed over 4 periods": (1, 4)}
# The standard deviation that the rows add to a score, and the spread between methods of the log of a fit's own.
NOISES = {
    "mostly seeds": (0.05, 0),
    "mostly rows": (1.0, 0),
    "unequal seeds": (0.3, 0.5),
    "very unequal seeds": (0.1, 1),
}


def exclusion_rates(design, noise, contenders, repeats):
    """Of the first of some equally best methods, and of one that is 5 standard errors behind it."""
    (seeds, periods), (by_rows, spread) = DESIGNS[design], NOISES[noise]
    rng, excluded = np.random.default_rng(0), np.zeros(2)
    for _ in range(repeats):
        by_fit = np.exp(rng.normal(0, spread, METHODS))
        error = math.sqrt(((by_fit[0] ** 2 + by_fit[-1] ** 2) / seeds + 2 * by_rows**2) / periods)
        truth = error * np.array([*[0] * contenders, *[10] * (METHODS - 1 - contenders), 5])
        losses = truth[:, None, None, None] + by_fit[:, None, None, None] * rng.normal(
            size=(METHODS, periods, seeds, 1)
        )
        losses = losses + rng.normal(0, by_rows * math.sqrt(BLOCKS), (METHODS, periods, 1, BLOCKS))
        losses += rng.normal(50, 10, (periods, 1, BLOCKS))  # how hard the rows are for everyone
        gaps = Contrasts([summarise(list(own), [np.full(BLOCKS, 20)] * periods) for own in losses]).behind_best()
        excluded += [gaps[0].low > 0, gaps[-1].low > 0]
    return excluded / repeats


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("noise", "contenders"), [("mostly seeds", 15), ("mostly rows", 15), ("unequal seeds", 2)])
def test_a_best_method_is_seldom_excluded_and_one_five_errors_behind_mostly_is(design, noise, contenders):
    best, behind = exclusion_rates(design, noise, contenders, 200)
    assert best <= 0.05 and behind >= 0.9


def test_one_unsteady_method_far_behind_is_excluded_on_three_seeds():
    rng = np.random.default_rng(0)
    steady = [level + rng.normal(0, 0.02, (3, 1)) for level in (0.11, 0.15, 0.36, 0.4, 1.2, 2.1)]
    methods = [summarise([np.tile(scores, 900)]) for scores in (*steady, np.array([[1.17], [1.26], [1.37]]))]
    gaps = Contrasts(methods).behind_best()
    assert gaps[0].low < 0 < gaps[-1].low


if __name__ == "__main__":
    for design in DESIGNS:
        for noise in NOISES:
            print(design, noise, *(exclusion_rates(design, noise, count, 1000) for count in (15, 2)), sep="; ")
