from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tdgbench.methods import gi
from tdgbench.methods.gi import GI, GIConfig, taylor, worst_delta
from tdgbench.nn import task_loss
from tests.toys import ONE_VALUE, error, fitted, rising_line


@given(st.floats(-2, 2), st.floats(-1, 1))
def test_the_taylor_step_is_exact_on_a_line_and_misses_a_parabola_by_delta_squared(t, delta):
    answer = taylor(lambda t: torch.cat([3 * t + 1, t**2], dim=1), t, torch.tensor([[delta]]))
    assert answer[0].tolist() == pytest.approx([3 * t + 1, t**2 - delta**2], abs=1e-4)


def test_the_ascent_takes_each_rows_delta_to_the_worst_allowed():
    config = GIConfig(max_delta=0.5, ascent_rate=5.0, ascent_steps=10)
    delta = worst_delta(torch.square, torch.ones(2), 1.0, torch.tensor([[0.2], [-0.2]]), config)
    assert delta.flatten().tolist() == [0.5, -0.5]


def test_a_trend_is_continued_past_the_sources():
    *sources, target = rising_line()
    assert error(fitted(GI, sources, ONE_VALUE, steps=200, finetune_steps=10), target) < 0.3  # the last source: 0.5


@pytest.mark.slow
def test_fine_tuning_makes_long_taylor_steps_predict_well():
    sources = rising_line(times=range(4))
    for domain in sources:
        domain.y[:] = (domain.time - 1.5) ** 2

    def worst_loss(max_delta):
        settings = {"finetune_steps": 30, "finetune_rate": 1e-2, "ascent_steps": 1}
        model = fitted(GI, sources, ONE_VALUE, steps=100, max_delta=max_delta, **settings)
        function, y = partial(model.network, model.tensor(sources[-1].x)), model.tensor(sources[-1].y)
        return max(task_loss(taylor(function, 0.75, torch.tensor([[delta]])), y).item() for delta in (-0.5, 0.5))

    assert worst_loss(0.5) < 0.5 * worst_loss(0.0)


@pytest.mark.slow
def test_gradient_interpolation_keeps_a_bend_in_the_sources_from_running_away():
    *sources, target = rising_line(times=[0, 1, 2, 3, 6], rate=0)
    for domain, level in zip(sources, [0.6, -0.6, -0.6, 0.6], strict=True):
        domain.y[:] += level
    settings = {"steps": 150, "finetune_steps": 25, "finetune_rate": 5e-3, "ascent_steps": 0}
    on, off = (error(fitted(GI, sources, ONE_VALUE, max_delta=delta, **settings), target) for delta in (0.5, 0.0))
    assert on < 0.8 * off


@pytest.mark.parametrize(("rows", "updates"), [(8, 2), (24, 6), (400, 8)])
def test_fine_tuning_grows_with_a_sources_rows_up_to_a_limit(monkeypatch, rows, updates):
    lengths = []
    monkeypatch.setattr(gi, "minimise", lambda loss, weights, steps, *_: lengths.append(steps))
    fitted(GI, rising_line(rows=rows), ONE_VALUE, steps=7, finetune_steps=2, batch_size=4)
    assert lengths == [7, updates, updates]
