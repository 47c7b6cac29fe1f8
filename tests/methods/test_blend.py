from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Task
from tdgbench.methods.blend import Blend, PlainMean
from tdgbench.methods.blend.trust import Trial, trust
from tdgbench.metrics import METRICS
from tests.toys import ONE_VALUE, TWO_CLASSES, error, harnessed, rising_line

QUICK = {"trees": 30, "steps": 120}


def trials(*sizes):
    """For each period, the sizes of four experts' errors, which share their sign so that mixing gains nothing."""
    return [Trial(np.outer(own, np.ones(10)), np.zeros(10)) for own in sizes]


def test_it_commits_to_an_expert_that_is_far_ahead_every_time():
    assert trust(trials(*[[1, 1, 0.2, 1]] * 3), 4, ONE_VALUE, 1)[2] > 0.95


@pytest.mark.parametrize("sizes", [[], [[1, 1, 0.95, 1]], [[1, 1, 0.6, 0.6], [0.6, 0.6, 1, 1]]], ids=len)
def test_it_stays_near_the_mean_where_evidence_is_absent_thin_or_at_odds(sizes):
    assert trust(trials(*sizes), 4, ONE_VALUE, 1) == pytest.approx([0.25] * 4, abs=0.1)


@given(st.integers(0, 1000), st.sampled_from(["mae", "rmse", "log_loss", "brier"]))
def test_a_mixtures_loss_is_its_metric(seed, name):
    rng, task = np.random.default_rng(seed), Task("classification", (2,), (0, 1, 2))
    trial, weights = Trial(rng.dirichlet([1] * 3, (4, 20)), rng.integers(3, size=20)), rng.dirichlet([1] * 4)
    if name in ("mae", "rmse"):
        trial, task = Trial(rng.normal(size=(4, 20)), rng.normal(size=20)), ONE_VALUE
    expected = METRICS[name].score(trial.y, np.tensordot(weights, trial.answers, 1))
    assert trial.losses(weights[None], task.for_metric(name)) == pytest.approx([expected])


@pytest.mark.slow
def test_on_a_trend_it_drops_the_experts_that_cannot_follow_and_says_so():
    *sources, target = rising_line(range(9))
    model = harnessed(Blend, sources, ONE_VALUE, **QUICK)
    assert error(model, target) < 0.7 * error(harnessed(PlainMean, sources, ONE_VALUE, **QUICK), target)
    lines = model.explanation().splitlines()
    assert "last 3 periods" in lines[0] and "trend" in lines[1] and "the best on its own" in lines[1]


def test_its_inner_backtest_never_saw_the_period_that_it_predicts():
    class Watched(Blend):
        def weights_from(self, trials):
            self.trials = trials
            return super().weights_from(trials)

    *earlier, last = rising_line(rate=0)
    model = harnessed(Watched, [*earlier, replace(last, y=last.y + 5)], ONE_VALUE, **QUICK)
    errors = [np.mean(trial.y - model.weights @ trial.answers) for trial in model.trials]
    assert errors == pytest.approx([0, 0, 5], abs=0.4)


def test_one_source_with_one_class_in_it_is_enough():
    (domain,) = rising_line([0], rows=5)
    model = harnessed(Blend, [replace(domain, y=np.zeros(5, int))], TWO_CLASSES, **QUICK)
    assert model.predict(domain.x, np.ones(5))[:, 0].min() > 0.9 and "no earlier period" in model.explanation()
