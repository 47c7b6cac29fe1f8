import numpy as np
import pytest
import torch

from tdgbench.methods.w_diff import Diffusion, Visit, WDiff, consistency_loss, generated_head, prototypes_of
from tests.toys import MANY_CLASSES, ONE_VALUE, embedded_topics, error, fitted, rising_line


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("outputs", [1, 3])
def test_consistency_is_nothing_for_equal_heads_and_trains_the_features_alone(outputs):
    z, heads = torch.rand(5, 4, requires_grad=True), torch.randn(2, outputs, 4, requires_grad=True)
    assert consistency_loss(z, heads[[0, 0]]).item() == pytest.approx(0, abs=1e-4)
    consistency_loss(z, heads).backward()
    assert heads.grad is None and z.grad.abs().min() > 0


def test_consistency_is_the_mean_divergence_from_the_heads_mean():
    heads = torch.tensor([[0.8, 0.2], [0.2, 0.8]]).log()[..., None]
    assert consistency_loss(torch.ones(1, 1), heads).item() == pytest.approx(np.log(0.5 / 0.4) / 2, abs=1e-4)


def test_a_prototype_is_divided_by_all_rows_and_not_by_its_class():
    z = torch.tensor([[2.0, 0], [4, 0], [0, 6]])
    np.testing.assert_allclose(prototypes_of(z, 50 * torch.eye(2)), [[2, 0], [0, 2]], atol=1e-6)
    np.testing.assert_allclose(prototypes_of(z, torch.ones(1, 2)), [[2, 2]])


def test_with_the_ideal_denoiser_the_sampler_draws_from_the_true_gaussian():
    class Ideal(Diffusion):
        def forward(self, noisy, levels, conditions, classes):  # for a mean of 3 and a variance of 4
            signal = self.signal[levels, None]
            return 3 + 4 * signal.sqrt() * (noisy - 3 * signal.sqrt()) / (4 * signal + 1 - signal)

    draws = Ideal(1, 1).sample(torch.zeros(4000, 2), torch.zeros(4000))
    assert (draws.mean().item(), draws.std().item()) == pytest.approx((3, 2), abs=0.15)


@pytest.mark.slow
def test_the_generated_head_takes_the_step_that_goes_with_the_prototypes():
    references, step, prototypes = torch.randn(3, 2, 4), torch.randn(2, 4), torch.randn(2, 4)
    visits = [Visit(r[None], (r + sign * step)[None], sign * prototypes[None]) for r in references for sign in (1, -1)]
    head = generated_head(visits, references, -prototypes, WDiff.Config(denoiser_steps=300))
    np.testing.assert_allclose(head, references.mean(dim=0) - step, atol=0.15)


@pytest.mark.slow
def test_on_a_rising_value_the_generated_head_lags_less_than_the_newest():
    *sources, target = rising_line()
    settings = {"steps": 400, "learning_rate": 0.02, "consistency_weight": 1.0, "denoiser_steps": 300}
    generated, newest = (
        error(fitted(WDiff, sources, ONE_VALUE, generated=g, **settings), target) for g in (True, False)
    )
    assert generated < newest - 0.02
    assert newest == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_it_learns_many_classes_of_wide_inputs_that_come_and_go():
    *sources, target = embedded_topics()
    assert error(fitted(WDiff, sources, MANY_CLASSES, steps=200, denoiser_steps=300), target) < 0.1
