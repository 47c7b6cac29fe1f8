import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench.lineup import PRIORS
from tdgbench.stats.intervals import PastErrors
from tdgbench.stats.recommendation import choose, next_period


def chosen(rows=1000, **errors):
    return choose({name.replace("_", "-"): np.array(own, float) for name, own in errors.items()}, rows, PRIORS).method


def test_a_far_better_method_wins_over_the_constant_however_unsteady_the_lead():
    assert chosen(constant=[1, 2, 70], boosted_trees=[0.3, 0.3, 0.4]) == "boosted-trees"


def test_no_method_is_advised_unless_it_clearly_beats_the_constant():
    assert chosen(constant=[10] * 4, blend=[10.1, 10.2, 10.1, 10.1]) == "constant"
    assert chosen(constant=[10] * 4, blend=[7, 12, 7, 13]) == "constant"
    assert chosen(constant=[10] * 4, blend=[10.1] * 4, recent_trees=[9.6] * 4) == "recent-trees"


def test_a_prior_settles_only_a_close_call():
    assert chosen(boosted_trees=[12, 1, 1, 1], last_domain=[1, 1, 40, 1]) == "boosted-trees"


@given(st.lists(st.floats(1e-3, 1e3), min_size=2, max_size=6))
def test_the_range_holds_the_scores_and_stays_near_them(scores):
    low, high = next_period(np.array(scores))
    assert 0 <= low <= min(scores) and max(scores) <= high <= 1.601 * max(scores)


def test_the_default_stays_against_an_unsteady_lead_and_yields_to_a_steady_or_large_one():
    assert chosen(recent_trees=[6, 14, 7, 12], blend=[10] * 4) == "blend"
    assert chosen(other=[9.5, 9.6, 9.4, 9.5], blend=[10] * 4) == "other"
    assert chosen(blend=[10] * 4, other=[1, 6, 2, 5]) == "other"


def test_a_simpler_method_is_preferred_only_where_little_is_lost():
    assert chosen(recent_trees=[10.02] * 4, blend=[10] * 4) == "recent-trees"
    assert chosen(recent_trees=[10.3] * 4, blend=[10] * 4) == "blend"
    assert chosen(boosted_trees=[0] * 4, blend=[0] * 4) == "boosted-trees"


@given(st.integers(0, 1000), st.floats(1e-6, 1e6))
def test_the_choice_does_not_depend_on_the_unit(seed, unit):
    errors = dict(
        zip(["constant", "recent_trees", "blend"], np.random.default_rng(seed).lognormal(0, 0.2, (3, 4)), strict=True)
    )
    assert chosen(**errors) == chosen(**{name: unit * own for name, own in errors.items()})


def test_the_range_holds_the_next_period_four_times_in_five():
    draws = np.random.default_rng(0).lognormal(0, 0.3, (2000, 5))
    spans = np.array([next_period(own[:4]) for own in draws])
    assert np.mean((spans[:, 0] < draws[:, 4]) & (draws[:, 4] < spans[:, 1])) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_their_share_among_small_and_large_predictions(level):
    rng = np.random.default_rng(0)
    predictions = rng.uniform(1, 10, (2, 6000))
    y = predictions * (1 + 0.1 * rng.normal(size=predictions.shape))
    margins = PastErrors.of(list(zip(predictions[0].reshape(3, -1), y[0].reshape(3, -1), strict=True))).margins(
        predictions[1], level
    )
    assert np.mean(np.abs(y[1] - predictions[1]) <= margins) == pytest.approx(level, abs=0.02)
    assert margins[predictions[1] > 8].mean() > 2.5 * margins[predictions[1] < 3].mean()
