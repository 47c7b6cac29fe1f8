import numpy as np
import pytest
from scipy import stats

from scripts.check_statistics import verdict_rates
from tdgbench.stats.overall import bootstrapped_mean, corrected, error_ratio, win_rate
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


def test_a_ratios_interval_and_p_are_those_of_the_paired_t_test_on_logarithms():
    errors, baseline = np.random.default_rng(0).uniform(1, 2, (2, 5))
    ratio, test = error_ratio(errors, baseline, 0 * errors), stats.ttest_rel(*np.log([errors, baseline]))
    assert (ratio.low, ratio.high, ratio.p) == pytest.approx((*np.exp(test.confidence_interval()), test.pvalue))
    steady = [error_ratio(np.full(8, own), np.ones(8), np.zeros(8)).verdict for own in (1, 1 + 1e-12, 0.5)]
    assert steady == ["unclear", "unclear", "better"]


def ratio_of(logs, names=()):
    return error_ratio(np.exp(logs), np.ones(len(logs)), np.zeros(len(logs)), names)


LOGS = np.random.default_rng(0).normal(-0.1, 0.1, 8) - 0.02


def test_copies_of_one_contender_cost_nothing():
    ratios = corrected({name: ratio_of(size * LOGS) for name, size in {"a": 1, "b": 2, "c": -1}.items()})
    assert [ratio.p for ratio in ratios.values()] == pytest.approx([ratio_of(LOGS).p] * 3, abs=0.002)
    assert [ratio.verdict for ratio in ratios.values()] == ["better", "better", "worse"]


def test_contenders_on_different_data_sets_get_sidaks_correction_stepping_down():
    logs = {"a": LOGS + 0.03, "b": LOGS[:5] + 0.04, "c": LOGS + 0.07, "too few": LOGS[:4]}
    alone = {name: ratio_of(own, [f"{name}{n}" for n in range(len(own))]) for name, own in logs.items()}
    *tested, untested = corrected(alone).values()
    chances = sorted(alone[name].p for name in "abc")
    expected = np.maximum.accumulate([1 - (1 - p) ** left for p, left in zip(chances, (3, 2, 1), strict=True)])
    assert sorted(ratio.p for ratio in tested) == pytest.approx(expected, abs=0.01) and expected[0] > chances[0] + 0.03
    assert (untested.p, untested.verdict) == (None, "unclear")


@pytest.mark.slow
def test_among_twenty_equal_contenders_the_correction_keeps_false_verdicts_rare():
    by_intervals, by_verdicts, found = verdict_rates(12, "normal", 150)
    assert by_verdicts < 0.07 and by_intervals > 0.35 and found > 0.75
