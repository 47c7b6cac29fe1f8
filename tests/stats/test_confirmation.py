"""The rule by which a search leaves the defaults."""

import numpy as np
import pytest
from scipy import stats

from tdgbench.stats.confirmation import confirmed, dunnett_p


def choose(errors, seconds=None, tried=None):
    return confirmed(np.array(errors, float), seconds or [1.0] * len(errors), tried)


@pytest.mark.parametrize(("rivals", "freedom"), [(1, 2), (2, 4), (3, 6), (5, 11), (11, 33)])
def test_dunnetts_p_is_the_tail_of_a_multivariate_t(rivals, freedom):
    law = stats.multivariate_t(shape=(1 + np.eye(rivals)) / 2, df=freedom)
    for t in (0.5, 2.5, 4.0):
        expected = 1 - law.cdf(np.full(rivals, t), random_state=0)
        assert dunnett_p(t, rivals, freedom) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("errors", "row"),
    [
        ([[10, 10, 10], [9, 9.2, 8.9], [9.5, 9.5, 9.5]], 1),
        ([[10, 10, 10], [6, 11, 12]], 0),  # ahead on average, by luck
        ([[10, 10, 10], [8, 9.9, 9.5]], 0),  # ahead by over one standard error, which is not clear
        ([[100, 1, 1], [90, 1.5, 1.5]], 0),  # a period with large errors does not decide alone
        ([[10, 10, 10], [1, np.nan, 1], [9, 9, 9]], 2),
        ([[np.nan, 10, 10], [30, 30, 30], [20, 20, 20]], 2),  # the defaults fail
        ([[10, np.nan, 10], [9, np.nan, 9]], 1),
        ([[np.nan, 1], [1, np.nan]], 0),
        ([[10], [1]], 0),  # one check cannot tell a lead from luck
        ([[0, 0, 0], [0, 0, 0]], 0),
        ([[-0.7, -0.8, -0.6], [-0.8, -0.9, -0.7]], 1),  # losses of a score that has no perfect value
    ],
)
def test_the_defaults_stay_unless_the_checks_are_clearly_against_them(errors, row):
    assert choose(errors) == row


@pytest.mark.parametrize(
    ("rival", "seconds", "row"),
    [
        ([8.3, 7.8, 8.0], [1, 9, 2], 2),  # as good, and cheaper
        ([8.3, 7.8, 8.0], [1, 9, 8], 1),  # as good, and cheaper within the noise of a clock
        ([8.3, 7.8, 8.0], [0.01, 0.09, 0.02], 1),
        ([9.0, 9.1, 8.9], [1, 9, 2], 1),  # cheaper, but behind
    ],
)
def test_of_equals_the_cheaper_is_chosen(rival, seconds, row):
    assert choose([[10, 10, 10], [8, 8, 8], rival], seconds) == row


def test_cheapness_alone_does_not_unseat_the_defaults():
    assert choose([[10, 10, 10], [10.1, 9.8, 10]], [100, 1]) == 0


def test_the_best_of_many_trials_needs_a_larger_lead():
    errors = [[10, 10, 10, 10], [9, 9.5, 9.2, 9.9]]
    assert choose(errors) == 1
    assert choose(errors, tried=11) == 0


def test_noise_unseats_the_defaults_one_time_in_twenty_and_a_true_lead_nearly_always():
    rng = np.random.default_rng(0)
    periods = np.array([1, 5, 20])
    equal = periods * rng.lognormal(0, 0.05, size=(400, 4, 3))
    assert 0.025 < np.mean([choose(errors) != 0 for errors in equal]) < 0.08
    with_lead = equal[:50] * np.array([1, 1, 0.8, 1])[:, None]
    assert np.mean([choose(errors) == 2 for errors in with_lead]) > 0.9
