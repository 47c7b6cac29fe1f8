"""The written-out gradient against autograd's and torchsde's, in double precision."""

import copy
import dataclasses

import numpy as np
import pytest
import torch
import torchsde
from hypothesis import given, settings
from hypothesis import strategies as st

from tdgbench import Backbone, Task, TdgError
from tdgbench.methods.ctot.backprop import Backprop
from tdgbench.methods.ctot.config import DynamicsConfig
from tdgbench.methods.ctot.dynamics import MAX_NORM, LatentDynamics, Trajectories
from tdgbench.methods.ctot.interpolation import Interpolation
from tdgbench.methods.ctot.pretraining import MultiHead
from tdgbench.methods.ctot.solvers import Equation
from tdgbench.nn import absolute_loss, minimise, task_loss

WIDTH = 6


def problem(labels, noisy, gaps=(1, 1, 1), position=0.5, head_hidden=(), **config):
    """Dynamics, trajectories and L_itp. Of four classes, the second is absent from one source and the last from all."""
    torch.manual_seed(0)
    groups, size = (4, WIDTH) if labels == "classes" else (1, WIDTH + 1)
    times = ((1 + np.cumsum([0, *gaps]) / np.mean(gaps or 1)) / (len(gaps) + 2)).tolist()
    config = DynamicsConfig(**{"latent": 5, "posterior_width": 3, "kl_weight": 0.3, "batch_size": 20} | config)
    dynamics = LatentDynamics(groups, size, times, config, noisy)
    task = Task("classification", (2,), (0, 1, 2, 3)) if labels == "classes" else Task("regression", (2,))
    task = dataclasses.replace(task, backbone=Backbone((WIDTH,), head_hidden=head_hidden))
    backbone = MultiHead(task, len(times) + 1)
    for weights in (*dynamics.double().parameters(), *backbone.double().requires_grad_(False).parameters()):
        weights.data += 0.2 * torch.randn_like(weights)

    counts, present = torch.tensor([7, 2, 5, 0][:groups]), torch.ones(groups, len(times), dtype=torch.bool)
    present[1:2, len(times) // 2] = present[3:] = False
    trajectories = Trajectories(torch.randn(int(counts.sum()), len(times), size).double(), counts, present)
    scale, loss = None if labels == "classes" else 3.0, absolute_loss if labels == "absolute" else task_loss
    term = Interpolation(0.7, position, backbone, present, scale, loss) if gaps and position is not None else None
    return dynamics, trajectories, term


def assert_same_loss_and_gradients(backprop, dynamics, objective):
    torch.manual_seed(1)
    expected = objective()
    expected.backward()
    torch.manual_seed(1)
    assert backprop.loss_and_gradient() == pytest.approx(expected.item(), rel=1e-10)
    assert backprop.weights.numel() == sum(weights.numel() for weights in dynamics.parameters())
    for layer in backprop.layers:
        gradient = torch.cat([part.grad for part in layer.parts], dim=1)
        np.testing.assert_allclose(layer.gradient, gradient, rtol=1e-7, atol=1e-10)


@pytest.mark.slow
@settings(max_examples=60, deadline=None)
@given(
    labels=st.sampled_from(["classes", "squared", "absolute"]),
    noisy=st.booleans(),
    gaps=st.lists(st.sampled_from([1, 1, 2, 7]), max_size=4),
    position=st.sampled_from([0.5, 0.3, 0.0, 1.0, None]),
    head_hidden=st.sampled_from([(), (), (4,)]),
    substeps=st.integers(1, 3),
    batch_size=st.sampled_from([4, 40]),
)
def test_the_loss_and_every_gradient_are_autograds(**case):
    dynamics, trajectories, term = problem(**case)
    backprop = Backprop(dynamics, trajectories, term)
    backprop.loss_and_gradient()  # which must leave nothing behind
    assert_same_loss_and_gradients(backprop, dynamics, dynamics.objective(trajectories, term))


class DrawnIncrements(torchsde.BaseBrownian):
    """Brownian motion with the given increments on an even grid."""

    dtype, device, shape, levy_area_approximation = torch.float64, torch.device("cpu"), None, "none"

    def __init__(self, increments):
        self.increments, self.shape = iter(increments), increments.shape[1:]

    def __call__(self, start, end=None, return_U=False, return_A=False):
        return next(self.increments)

    def __repr__(self):
        return "DrawnIncrements"


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("labels", ["classes", "squared"])
def test_they_are_also_those_through_torchsde(labels, noisy):
    dynamics, trajectories, term = problem(labels, noisy, gaps=(1, 1), substeps=2)  # six steps of an eighth
    backprop = Backprop(dynamics, trajectories, term)

    def solver(times):
        def solve(fields, h0):
            grid, start = torch.arange(7, dtype=torch.float64) / 8, h0.flatten(0, 1)
            noise = DrawnIncrements(torch.randn(6, *start.shape, dtype=torch.float64) / 8**0.5)
            path = torchsde.sdeint(Equation(fields, len(h0)), start, grid, bm=noise, method="euler", dt=1 / 8)
            return torch.stack([path[round(8 * time)].view_as(h0) for time in times], dim=1)

        return solve

    dynamics.solver = solver
    assert_same_loss_and_gradients(backprop, dynamics, dynamics.objective(trajectories, term))


@pytest.mark.parametrize("batch_size", [4, 40])
def test_training_ends_at_the_weights_that_autograd_reaches(batch_size):
    ours, trajectories, term = problem("classes", noisy=True, weight_decay=0.01, batch_size=batch_size)
    theirs = copy.deepcopy(ours)
    torch.manual_seed(1)
    Backprop(ours, trajectories, term).minimise(8, 0.02)
    torch.manual_seed(1)
    minimise(theirs.objective(trajectories, term), theirs.parameters(), 8, 0.02, 0.01, MAX_NORM)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.filterwarnings("error")
def test_an_overflow_is_a_clear_error():
    with pytest.raises(TdgError, match="try a lower learning rate"):
        Backprop(*problem("squared", noisy=True)).minimise(20, 1e30)
