from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Domain, Task
from tdgbench.methods.recent_trees import RecentTrees
from tdgbench.methods.trend_trees import TrendTrees
from tdgbench.methods.trend_trees.levels import level_and_drift
from tdgbench.methods.trend_trees.scales import Link
from tests.toys import ONE_VALUE, error, harnessed, rising_line, swinging_line


def test_a_rising_level_is_followed_past_the_last_source():
    *sources, target = rising_line(range(8), rate=1)
    model = harnessed(TrendTrees, sources, ONE_VALUE)
    assert error(model, target) < 0.25 and "steady drift in the level" in model.explanation()


@pytest.mark.parametrize("length", [2, 4, 7])
def test_a_cycle_is_found_and_followed(length):
    *sources, target = swinging_line(2 * length + 4, length)
    model = harnessed(TrendTrees, sources, ONE_VALUE)
    assert f"a cycle of {length} periods" in model.explanation()
    assert error(model, target) < 0.2 < error(harnessed(RecentTrees, sources, ONE_VALUE), target)


@pytest.mark.parametrize("seed", range(5))
def test_noise_shows_no_cycle(seed):
    sources = swinging_line(14, np.inf, seed=seed)
    sources = [
        replace(d, x=np.column_stack([d.x, np.random.default_rng(k).normal(size=(150, 6))]))
        for k, d in enumerate(sources)
    ]
    assert "a cycle" not in harnessed(TrendTrees, sources, Task("regression", (8,)), trees=1).explanation()


def test_a_steady_change_is_a_drift_and_a_zigzag_is_none():
    periods = np.array([0.0, 1, 2, 4, 5, 6])
    level, drift = level_and_drift(periods, np.column_stack([3 + 2 * periods, [1, -1, 1, -1, 1, -1]]))
    assert level[0] == pytest.approx(15) and drift == pytest.approx([2, 0]) and abs(level[1]) < 0.7


@given(st.integers(0, 1000))
def test_the_link_of_a_skewed_target_can_be_undone_and_only_serves_the_median(seed):
    y = np.random.default_rng(seed).lognormal(size=300) - 5
    link = Link.of(y, ONE_VALUE)
    assert link.forward(y).std() == pytest.approx(1) and link.inverse(link.forward(y)) == pytest.approx(y)
    assert Link.of(y, ONE_VALUE.for_metric("rmse")).forward(y) is y


def test_gaps_infinities_and_new_categories_get_finite_answers():
    task = replace(ONE_VALUE, categorical=(1,))
    sources = [replace(d, x=np.column_stack([d.x[:, 0], np.arange(80) % 3])) for d in rising_line()]
    sources[0].x[0], sources[1].x[0, 0] = np.nan, np.inf
    x = np.array([[np.nan, np.nan], [np.inf, 7], [-1e300, 0]])
    assert np.abs(harnessed(TrendTrees, sources, task).predict(x, np.array([6, 1e9, -1e9]))).max() < 30


def test_one_row_is_enough():
    domain = Domain(np.ones((1, 2), np.float32), np.float32([3]), 0.0)
    assert harnessed(TrendTrees, [domain], ONE_VALUE).predict(domain.x, np.ones(1)) == pytest.approx([3])
