import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tdgbench.methods.offline import Offline
from tdgbench.methods.tea import Tea, forecast, nearness
from tests.toys import ONE_VALUE, error, fitted, rising_line


@given(st.lists(st.integers(0, 50), min_size=1, max_size=9), st.sampled_from([0.5, 15]))
def test_weights_are_shares_and_a_sharp_one_picks_the_nearest(values, sharpness):
    distances = torch.tensor(values, dtype=torch.float64)
    weights = nearness(distances, sharpness)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert nearness(distances, 1000)[distances == distances.min()].sum() == pytest.approx(1)


def test_a_line_is_carried_on_and_a_short_series_is_not():
    line = torch.arange(6.0)[:, None]
    assert forecast(line, 2).item() == pytest.approx(5 + 1 / 1.1 + 1 / 1.1**2)
    assert forecast(line, 0).item() == 5 and forecast(line[:3], 1).item() == 2


def test_the_forecast_picks_the_newest_experts_which_beat_the_pooled_network():
    *sources, target = rising_line()
    settings = {"steps": 150, "expert_steps": 250, "expert_rate": 0.01}
    sharp, flat = (error(fitted(Tea, sources, ONE_VALUE, sharpness=a, **settings), target) for a in (15, 0))
    assert sharp < 0.8 < min(flat, error(fitted(Offline, sources, ONE_VALUE, steps=150), target))


def test_anchoring_keeps_the_experts_together():
    models = [fitted(Tea, rising_line(), ONE_VALUE, steps=100, expert_steps=120, anchoring=c) for c in (0, 100)]
    loose, held = (float(model.network.coordinates.norm()) for model in models)
    assert held < 0.7 * loose
