from dataclasses import replace

import numpy as np
import pytest

from tdgbench import Domain
from tdgbench.methods._pooled import Pooled
from tdgbench.methods.blend import Blend
from tdgbench.methods.boosted_trees import BoostedTrees
from tdgbench.methods.recent_trees import RecentTrees
from tdgbench.methods.trend_trees import TrendTrees
from tests.toys import ONE_VALUE, TWO_CLASSES, error, harnessed, rising_line


def test_it_keeps_the_last_level_where_pooled_trees_keep_the_middle_one():
    *sources, target = rising_line(rate=1)
    assert error(harnessed(RecentTrees, sources, ONE_VALUE), target) == pytest.approx(1, abs=0.25)
    assert error(harnessed(BoostedTrees, sources, ONE_VALUE), target) > 2.5


def test_weights_halve_in_a_half_life_of_mean_gaps():
    sources = rising_line([0, 30, 60, 90, 120], rows=1)
    weights = Pooled.of(harnessed(RecentTrees, sources, ONE_VALUE, trees=1), sources, ONE_VALUE).recent(2).weights
    assert weights / weights[-1] == pytest.approx([0.25, 0.5**1.5, 0.5, 0.5**0.5, 1])


def test_with_row_times_it_sees_a_jump_inside_the_last_period():
    times = np.linspace(-0.5, 0.5, 200)
    sources = [Domain(np.zeros((200, 2), np.float32), 1.0 * (k + times > 2.3), k, k + times) for k in range(3)]
    models = [harnessed(RecentTrees, sources, ONE_VALUE, row_times=own, objective="l2") for own in (False, True)]
    assert [model.predict(sources[0].x[:1], np.array([3.0]))[0] for model in models] == pytest.approx(
        [0.2, 1], abs=0.05
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", [BoostedTrees, RecentTrees, TrendTrees, Blend])
def test_under_the_balanced_error_a_rare_class_is_named_where_it_is_commoner_than_usual(method):
    rng = np.random.default_rng(0)
    x = np.tile(np.float32([[0, 0], [1, 0]]), (500, 1))
    sources = [Domain(x, (rng.random(1000) < 0.01 + 0.2 * x[:, 0]).astype(int), float(k)) for k in range(3)]
    for metric, expected in [("error_pct", [0, 0]), ("balanced_error_pct", [0, 1])]:
        model = harnessed(method, sources, TWO_CLASSES.for_metric(metric), **({"steps": 60} if method is Blend else {}))
        assert error(model, replace(sources[0], x=x[:2], y=np.array(expected), time=3.0)) == 0
