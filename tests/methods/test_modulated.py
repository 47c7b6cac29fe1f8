import pytest
import torch
from scipy.stats import yeojohnson

from tdgbench.methods.modulated import Modulated, ModulatedConfig, ModulatedNetwork, yeo_johnson
from tests.toys import ONE_VALUE, error, fitted, rising_line, swinging_line


@pytest.mark.parametrize("power", [-1.0, 0.0, 0.5, 1.0, 2.0, 3.0])
def test_the_power_transform_is_scipys_and_has_finite_gradients(power):
    x, exponent = torch.linspace(-3, 3, 7).requires_grad_(), torch.tensor(power, requires_grad=True)
    (transformed := yeo_johnson(x, exponent)).sum().backward()
    assert transformed.detach().numpy() == pytest.approx(yeojohnson(x.detach().numpy(), power), rel=1e-3)
    assert exponent.grad.isfinite() and x.grad[3] == pytest.approx(1)


def test_it_starts_as_the_plain_network():
    network, x, time = ModulatedNetwork(ONE_VALUE, ModulatedConfig(cycle=4)), torch.randn(9, 2), torch.randn(9)
    assert torch.allclose(network(x, time, time), torch.nn.Sequential(*network.blocks)(x), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("time_as", ["modulation", "input"])
def test_a_trend_is_followed(time_as):
    *sources, target = rising_line()
    assert error(fitted(Modulated, sources, ONE_VALUE, steps=250, time_as=time_as), target) < 0.25


@pytest.mark.slow
def test_a_cycle_in_the_time_code_follows_a_swinging_slope():
    *sources, target = swinging_line(13, 4)
    without, with_cycle = (error(fitted(Modulated, sources, ONE_VALUE, steps=250, cycle=c), target) for c in (0, 4))
    assert with_cycle < 0.25 < 0.5 < without
