import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Domain
from tdgbench.methods.koodos import Koodos, KoodosConfig, KoodosNetwork
from tdgbench.nn import Rows
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs


@pytest.fixture(scope="module")
def line():
    """Fitted at uneven gaps, to a value that rises by 0.5 in each unit of time."""
    return fitted(Koodos, rising_line(times=[0, 0.5, 2, 2.5, 4, 5]), ONE_VALUE, steps=300)


def network_with(operator, periodic=False):
    network = KoodosNetwork(TWO_CLASSES, 2, KoodosConfig(latent_width=len(operator), periodic=periodic))
    network.operator.data = operator
    return network


@pytest.mark.slow
def test_the_operator_carries_a_trend_past_the_last_source(line):
    (target,) = rising_line(times=[6.5], seed=1)
    assert error(line, target) < 0.35
    assert error(line, Domain(target.x, target.y, 5.0)) > 0.6  # with no integration, a lag of 0.75


def test_times_between_sources_are_interpolated(line):
    assert error(line, rising_line(times=[1.5], seed=1)[0]) < 0.25


def test_with_no_elapsed_time_the_weights_are_the_autoencoded_ones(line):
    network, x = line.network, torch.ones(3, 2)
    expected = network.predictor(network.decoder(network.encoder(network.thetas[-1])), x)[:, 0]
    np.testing.assert_allclose(line.predict(x.numpy(), 5.0), expected.detach(), rtol=1e-4)


def test_a_far_time_gives_finite_values(line):
    assert np.isfinite(line.predict(np.ones((3, 2), np.float32), 1e12)).all()


def test_a_skew_operator_turns_a_code_by_the_elapsed_time():
    network = network_with(torch.tensor([[3.0, 0.0], [1.0, 3.0]]), periodic=True)
    turned = network.integrate(torch.tensor([[1.0, 0.0]] * 3), torch.tensor([math.pi, 0, math.pi / 2]))
    torch.testing.assert_close(turned, torch.tensor([[-1.0, 0.0], [1.0, 0.0], [0.0, 1.0]]))


@given(st.floats(0, 3), st.floats(0, 3))
def test_integrating_twice_equals_integrating_over_the_sum(first, second):
    torch.manual_seed(0)
    network, code = network_with(0.2 * torch.randn(4, 4)), torch.randn(1, 4)
    twice = network.integrate(network.integrate(code, torch.tensor([first])), torch.tensor([second]))
    torch.testing.assert_close(twice, network.integrate(code, torch.tensor([first + second])), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("weight", ["reconstruction_weight", "latent_weight"])
def test_each_consistency_term_lowers_its_own_error(weight):
    def mismatch(**settings):
        network = fitted(Koodos, rotating_blobs(times=range(3)), TWO_CLASSES, steps=60, **settings).network
        codes = network.encoder(network.thetas)
        if weight == "latent_weight":
            return (network.integrate(codes[:-1], torch.ones(2)) - codes[1:]).square().mean()
        return (network.decoder(codes) - network.thetas).square().mean()

    assert mismatch() < mismatch(**{weight: 0.0}) / 3


def test_sources_before_the_window_are_left_out():
    sources = rotating_blobs()
    whole, newest = (fitted(Koodos, part, TWO_CLASSES, steps=3, window=3) for part in (sources, sources[-3:]))
    np.testing.assert_array_equal(whole.predict(sources[0].x, 6), newest.predict(sources[0].x, 6))


def test_the_loss_is_the_five_terms_from_either_start():
    model = fitted(Koodos, rising_line(times=range(2)), ONE_VALUE, steps=3)
    network, thetas = model.network, model.network.thetas
    batch, codes = Rows(torch.randn(2, 5, 2), torch.randn(2, 5)), network.encoder(thetas)

    def expected(second_code):
        moved = torch.stack([codes[0], second_code])
        forecast = network.decoder(moved)
        task = sum(
            (network.predictor(weights, batch.x)[..., 0] - batch.y).abs().mean() for weights in (thetas, forecast)
        )
        decoding = sum((weights - thetas).square().mean() for weights in (network.decoder(codes), forecast))
        return (task + 100 * decoding + 10 * (moved - codes).square().mean()).item()

    losses = [model._loss(batch, torch.tensor([0.0, 1.0])).item() for _ in range(20)]
    both = sorted([expected(codes[1]), expected(network.operator.matrix_exp() @ codes[0])])
    assert [min(losses), max(losses)] == pytest.approx(both, rel=1e-5)
