import numpy as np
import pytest

from tdgbench.stats.overall import bootstrapped_mean, error_ratio, win_rate
from tdgbench.stats.ranks import cliques, critical_difference, friedman, shared_ranks


def test_the_error_ratio_is_a_geometric_mean_that_an_error_of_zero_cannot_decide():
    ratio = error_ratio(np.array([0.0, 8.0, 0.0]), np.array([1.0, 2.0, 0.0]), np.array([0.5, 0.5, 0.5]))
    assert (ratio.value, ratio.low) == (pytest.approx(2 ** (1 / 3)), None)


def test_a_tie_counts_as_half_a_win():
    ranks = shared_ranks(np.array([1.0, 2.0, 2.0 + 1e-13, 5.0]))
    assert ranks.tolist() == [1, 2.5, 2.5, 4]
    assert win_rate(np.array([2.5, 1]), np.array([4, 2])).value == 0.75


def test_the_interval_covers_the_mean_on_seven_data_sets():
    intervals = map(bootstrapped_mean, np.random.default_rng(0).normal(size=(400, 7)))
    assert 0.91 < np.mean([interval.low < 0 < interval.high for interval in intervals]) < 0.98


def test_the_tests_on_ranks_have_their_known_values():
    assert friedman(np.tile([[1], [2], [3]], 6)) == pytest.approx(np.exp(-6))  # χ² = 12 on 2 degrees of freedom
    assert friedman(np.full((3, 6), 2)) == 1
    assert critical_difference(4, 14) == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    assert cliques(np.array([1, 1.5, 2.2, 2.4, 5]), 1) == [(0, 1), (1, 3)]
