import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Domain
from tdgbench.methods.ctot_plus import CtotPlus, PlusNoFlow, PlusSquaredError
from tdgbench.methods.ctot_plus.blend import blend_weights
from tdgbench.methods.ctot_plus.flow import Links, displacement, fit_flow, links_between
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs

QUICK = {"steps": 60, "period_steps": 50, "learning_rate": 0.02, "sample_rows": 80}


def test_a_rotation_is_recovered_from_its_links_and_continued():
    start = np.random.default_rng(0).normal(size=(50, 2))
    turn = np.array([[np.cos(0.1), np.sin(0.1)], [-np.sin(0.1), np.cos(0.1)]])
    flow = fit_flow([Links((start + start @ turn) / 2, start @ turn - start, np.zeros(50))], 1, 2, ridge=0.0)
    moved = start + displacement(torch.tensor(start), torch.zeros(50, dtype=int), torch.tensor(flow), 3.0).numpy()
    assert moved == pytest.approx(start @ np.linalg.matrix_power(turn, 3), abs=2e-3)


def test_fresh_samples_of_one_distribution_give_no_pull_towards_the_mean():
    points, groups = np.random.default_rng(0).normal(size=(2, 300, 16)), np.zeros((2, 300), int)
    flow = fit_flow([links_between(points, groups, 1.0)], 1, 16, ridge=1.0)
    assert abs(np.trace(flow[0]) / 16) < 0.05  # a regression on the links' starts gives about -0.4


@given(st.integers(0, 1000), st.booleans())
def test_trust_is_a_mix_that_does_no_worse_than_the_prior(seed, squared):
    errors, prior = np.random.default_rng(seed).normal(size=(3, 40)), np.array([0.7, 0.3, 0.0])
    trust = blend_weights(errors, prior, 0.05, squared)
    assert trust.min() >= 0
    assert trust.sum() == pytest.approx(1)
    assert np.mean(np.abs(trust @ errors) ** (1 + squared)) <= np.mean(np.abs(prior @ errors) ** (1 + squared)) + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("ahead", [1, 3])
def test_a_trend_is_followed_to_the_time_asked_for_and_only_by_the_flow(ahead):
    *sources, target = rising_line([0, 1, 1.5, 3, 4, 4 + ahead], rows=200)
    assert error(fitted(CtotPlus, sources, ONE_VALUE, **QUICK), target) < 0.15 * ahead
    assert error(fitted(PlusNoFlow, sources, ONE_VALUE, **QUICK), target) > 0.4 * ahead


def test_classes_are_followed_past_the_last_boundary():
    *sources, target = [
        Domain(domain.x + np.float32([1.4 * domain.time - 3, 0]), domain.y, domain.time)
        for domain in rotating_blobs(degrees=0, noise=0.05)
    ]
    assert error(fitted(CtotPlus, sources, TWO_CLASSES, **QUICK), target) < 0.1
    assert error(fitted(PlusNoFlow, sources, TWO_CLASSES, **QUICK), target) > 0.3


def test_a_drift_that_keeps_reversing_earns_the_flow_no_trust():
    sources = [Domain(domain.x, domain.y + index % 2, domain.time) for index, domain in enumerate(rising_line(rate=0))]
    short, long, moved = fitted(CtotPlus, sources, ONE_VALUE, **QUICK, window=1).network.trust
    assert moved < 0.05
    assert long > short


def test_a_skewed_target_is_predicted_by_its_median():
    y = np.where(np.arange(80) < 60, 0, 4).astype(np.float32)
    sources = [Domain(np.zeros((80, 2), np.float32), y, float(time)) for time in range(3)]
    answers = [
        fitted(m, sources, ONE_VALUE, **QUICK).predict(sources[0].x, 3.0)[0] for m in (CtotPlus, PlusSquaredError)
    ]
    assert answers == pytest.approx([0, 1], abs=0.1)
