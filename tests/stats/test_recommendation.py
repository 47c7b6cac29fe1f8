import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tdgbench.analysis.advice import Advice, OlderModel, expected_range
from tdgbench.lineup import ROLES
from tdgbench.metrics import METRICS
from tdgbench.stats.recommendation import choose, clearly_worse, is_still_good, next_period


def chosen(**errors):
    return choose({name: np.array(by_period, float) for name, by_period in errors.items()}, ROLES)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([10.5, 10.6, 10.4, 10.5], True),
        ([10.05] * 4, False),  # steady, but under 1 %
        ([9, 12, 9, 12], False),  # 0.5 more, with a standard error of 0.87
        ([9.9, 9.9, 9.9, 50], True),  # within a standard error, but twice the error
        ([9] * 4, False),
    ],
)
def test_a_gap_is_clear_if_it_is_steady_or_large(errors, expected):
    assert clearly_worse(np.array(errors), np.full(4, 10.0)) is expected


def test_no_method_is_advised_unless_it_clearly_beats_the_constant():
    assert chosen(constant=[10] * 4, blend=[10.1, 10.2, 10.1, 10.1]) == "constant"
    assert chosen(constant=[10] * 4, blend=[9.95] * 4) == "constant"
    assert chosen(constant=[10] * 4, blend=[7, 12, 7, 13]) == "constant"
    assert chosen(constant=[0] * 4, blend=[0] * 4) == "constant"
    assert chosen(constant=[10] * 4, blend=[10.1] * 4, trees=[9.6] * 4) == "trees"


def test_one_terrible_period_is_not_taken_for_noise():
    assert chosen(constant=[1, 1, 70], trees=[1.1, 1.1, 0.4]) == "trees"
    assert chosen(trees=[1.1] * 4, blend=[1, 1, 40, 1]) == "trees"


def test_the_default_stays_against_a_slight_or_unsteady_lead_and_yields_to_a_clear_one():
    assert chosen(trees=[6, 14, 7, 12], blend=[10] * 4) == "blend"
    assert chosen(trees=[9.95] * 4, blend=[10] * 4) == "blend"
    assert chosen(trees=[9.5, 9.6, 9.4, 9.5], blend=[10] * 4) == "trees"


def test_without_the_default_the_least_error_wins_and_of_equals_the_first():
    assert chosen(linear=[6, 14, 7, 14], trees=[10] * 4) == "trees"
    assert chosen(linear=[0] * 4, trees=[0] * 4) == "linear"


@given(st.integers(0, 1000), st.floats(1e-6, 1e6))
def test_the_choice_beats_the_constant_is_near_the_best_and_ignores_the_unit(seed, unit):
    constant, trees, blend = np.random.default_rng(seed).lognormal(0, 0.3, (3, 4))
    errors = {"constant": constant, "trees": trees, "blend": blend}
    name = chosen(**errors)
    assert name == "constant" or errors[name].mean() < 0.99 * constant.mean()
    assert 0.85**2 * errors[name].mean() <= min(by_period.mean() for by_period in errors.values())
    assert name == chosen(**{method: unit * by_period for method, by_period in errors.items()})


@pytest.mark.parametrize(
    ("older", "expected"),
    [([10.1, 10.2, 10.0], True), ([11, 11, 11], False), ([8, 12, 10], False), ([10], False)],
)
def test_an_older_model_is_good_only_if_a_cost_is_ruled_out(older, expected):
    assert is_still_good(np.array(older), np.full(len(older), 10.0)) is expected


@pytest.mark.parametrize(("good", "every"), [([True, True], 3), ([True, False], 2), ([False, True], 1)])
def test_a_model_is_retrained_before_the_first_age_that_was_not_good(good, every):
    older_models = [OlderModel(age, 0.0, is_good) for age, is_good in enumerate(good, start=1)]
    assert Advice(None, {}, older_models).retrain_every == every


def test_the_range_holds_the_next_period_four_times_in_five():
    draws = np.random.default_rng(0).lognormal(0, 0.3, (2000, 5))
    low, high = np.array([next_period(scores[:4]) for scores in draws]).T
    assert np.mean((low < draws[:, 4]) & (draws[:, 4] < high)) == pytest.approx(0.8, abs=0.03)


def test_the_range_is_students_and_stays_within_what_the_metric_can_give():
    margin = stats.t.ppf(0.9, 2) * (1 + 1 / 3) ** 0.5
    assert expected_range(np.array([9.0, 10, 11]), METRICS["mae"]) == pytest.approx((10 - margin, 10 + margin))
    assert expected_range(np.array([1.0, 99]), METRICS["error_pct"]) == (0, 100)
    assert expected_range(np.array([0.2, 0.9]), METRICS["auc"]) == (0, 1)
    assert expected_range(np.array([1.0, 2]), METRICS["bias"])[0] < 0
    assert expected_range(np.array([1.0]), METRICS["mae"]) is None
