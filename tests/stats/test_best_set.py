"""The set of best methods. scripts/check_statistics.py simulates more cases, more often."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scripts.check_statistics import best_set_rates
from tdgbench.stats.comparison import Contrasts, compare, summarise, summarise_worst


@pytest.mark.slow
@pytest.mark.parametrize("design", ["3 seeds", "1 seed, 4 periods", "3 seeds, worst of 4 periods"])
@pytest.mark.parametrize(("noise", "contenders"), [("mostly seeds", 21), ("mostly rows", 21), ("unequal seeds", 2)])
def test_the_intervals_hold_together_and_rule_out_one_five_errors_behind(design, noise, contenders):
    best_ruled_out, some_interval_misses, behind_ruled_out = best_set_rates(design, noise, contenders, 150)
    assert best_ruled_out <= some_interval_misses <= 0.05 and behind_ruled_out >= 0.8


def test_against_deterministic_rivals_the_bounds_are_students_one_sided_ones():
    scores = [4.0, 5.5, 5.0, 6.1, 4.4]
    columns = [np.array(own)[:, None] for own in (scores, [4.9] * 5, [9.0] * 5)]
    unsteady, steady, far = Contrasts([summarise([np.tile(own, 400)]) for own in columns]).behind_best()
    margin = stats.t.ppf(1 - 0.05 / 2, 4) * stats.sem(scores)
    assert (unsteady.low, unsteady.high, steady.low) == pytest.approx((0.1 - margin, 0.1 + margin, -0.1 - margin))
    assert (far.ruled_out, far.mean, far.low, far.high) == (True, pytest.approx(4.1), 0, pytest.approx(4 + margin))


@given(st.integers(0, 99), st.integers(2, 8), st.sampled_from([summarise, summarise_worst]))
def test_each_interval_holds_zero_and_its_estimate_and_the_leader_stays_in(seed, count, summary):
    rng, sizes = np.random.default_rng(seed), [np.full(10, 10)] * 3
    methods = [summary(list(rng.normal(rng.uniform(5, 7), 1, (3, 2, 10))), sizes) for _ in range(count)]
    gaps = Contrasts(methods).behind_best()
    assert all(gap.low <= min(0, gap.mean) and max(0, gap.mean) <= gap.high for gap in gaps)
    assert not min(gaps, key=lambda gap: gap.mean).ruled_out


def test_the_worst_periods_interval_is_that_of_its_rows_alone():
    rng, sizes = np.random.default_rng(0), [np.full(20, 20)] * 2
    methods = [[np.tile(rng.normal(level, 1, 20), (3, 1)) for level in (5, hard)] for hard in (20, 21)]
    worst = compare(*(summarise_worst(own, sizes) for own in methods))
    alone = compare(*(summarise(own[1:], sizes[1:]) for own in methods))
    assert (worst.low, worst.mean, worst.high) == pytest.approx((alone.low, alone.mean, alone.high))


def test_one_unsteady_method_far_behind_is_excluded_on_three_seeds():
    rng = np.random.default_rng(0)
    steady = [level + rng.normal(0, 0.02, (3, 1)) for level in (0.11, 0.15, 0.36, 0.4, 1.2, 2.1)]
    methods = [summarise([np.tile(scores, 900)]) for scores in (*steady, np.array([[1.17], [1.26], [1.37]]))]
    gaps = Contrasts(methods).behind_best()
    assert (gaps[0].ruled_out, gaps[-1].ruled_out) == (False, True)
