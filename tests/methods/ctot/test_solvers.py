import math

import pytest
import torch
import torchsde
from hypothesis import given
from hypothesis import strategies as st

from tdgbench.methods.ctot import solvers
from tdgbench.methods.ctot.fields import Field
from tdgbench.methods.ctot.gru import StackedGRU
from tdgbench.methods.ctot.solvers import Equation, FastSolver, TorchsdeSolver, grid_through

GROUPS, BATCH, LATENT = 3, 4, 5


def random_fields(noisy):
    torch.manual_seed(0)
    fields = [Field(GROUPS, [LATENT, 7, 6, LATENT]), Field(GROUPS, [LATENT, 7, LATENT])][: 1 + noisy]
    for field in fields:
        for weights in field.double().parameters():
            weights.data += 0.1 * torch.randn_like(weights)
    return fields


def constant_field(value):
    field = Field(1, [1, 1]).double()
    for weights in field.parameters():
        weights.data.zero_()
    field.layers[0].bias.data.fill_(value)
    return field


@pytest.mark.parametrize("noisy", [False, True])
def test_fast_solver_equals_torchsde_in_values_and_gradients_on_the_same_increments(noisy, monkeypatch):
    fields = random_fields(noisy)
    h0 = torch.randn(GROUPS, BATCH, LATENT, dtype=torch.float64, requires_grad=True)
    grid = torch.arange(9, dtype=torch.float64) / 8
    noise = torchsde.BrownianInterval(0.0, 1.0, size=(GROUPS * BATCH, LATENT), dtype=torch.float64, entropy=1)
    theirs = torchsde.sdeint(Equation(fields, GROUPS), h0.flatten(0, 1), grid, bm=noise, method="euler", dt=1 / 8)
    dw = torch.stack([noise(grid[step], grid[step + 1]) for step in range(8)]).view(8, *h0.shape)
    monkeypatch.setattr(solvers, "normal", lambda shape, *_: (dw * 8**0.5)[: shape[0]])
    ours = FastSolver(grid.tolist(), grid.tolist())(fields, h0)
    ours = ours.transpose(0, 1).flatten(1, 2)

    torch.testing.assert_close(ours, theirs)
    inputs, direction = [h0, *(weights for field in fields for weights in field.parameters())], torch.randn_like(ours)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs, direction), torch.autograd.grad(theirs, inputs, direction)
    )


@pytest.mark.parametrize("solver", ["fast", "euler", "srk"])
def test_brownian_motion_with_drift_has_its_exact_mean_and_variance_between_steps(solver):
    times = [0.25, 0.5, 0.75]
    h0 = torch.zeros(1, 20_000, 1, dtype=torch.float64)
    solve = FastSolver([0.0, 0.5, 1.0], times) if solver == "fast" else TorchsdeSolver(times, 0.5, solver, False)
    h = solve([constant_field(3.0), constant_field(2.0)], h0, torch.Generator().manual_seed(0))[0, ..., 0].detach()
    assert h.mean(dim=1).tolist() == pytest.approx([3 * time for time in times], abs=0.05)
    assert h.var(dim=1).tolist() == pytest.approx([4 * time for time in times], rel=0.05)


def test_exponential_growth_is_approached_as_the_steps_shrink():
    field = constant_field(0.0)
    field.layers[0].weight.data.fill_(1.0)
    h0 = torch.ones(1, 1, 1, dtype=torch.float64)
    assert FastSolver(grid_through([0.0, 1.0], 1e-3), [1.0])([field], h0).item() == pytest.approx(math.e, abs=2e-3)


def test_adjoint_gradients_are_close_to_those_through_the_solver():
    fields = random_fields(noisy=False)
    h0 = torch.randn(GROUPS, BATCH, LATENT, dtype=torch.float64)
    direct, adjoint = (
        torch.autograd.grad(TorchsdeSolver([0.5], 0.005, "euler", flag)(fields, h0).sum(), fields[0].time_weight)[0]
        for flag in (False, True)
    )
    assert (direct - adjoint).norm() < 0.05 * direct.norm()


@given(st.lists(st.floats(0.01, 5), min_size=1, max_size=8), st.floats(0.05, 2))
def test_a_grid_holds_every_knot_and_no_long_step(gaps, step):
    knots = [0.0, *torch.tensor(gaps, dtype=torch.float64).cumsum(0).tolist()]
    grid = grid_through(knots, step)
    steps = torch.tensor(grid, dtype=torch.float64).diff()
    assert set(knots) <= set(grid)
    assert steps.min() > 0
    assert steps.max() <= 1.5 * step + 1e-9


def test_stacked_gru_equals_torchs_and_passes_over_an_absent_step():
    torch.manual_seed(0)
    ours, theirs = StackedGRU(1, 3, 4), torch.nn.GRU(4, 4)
    theirs.weight_ih_l0.data = torch.cat([ours.entry.layers[0].weight[0], ours.entry.time_weight[0]]).T.detach()
    theirs.bias_ih_l0.data.zero_()
    theirs.weight_hh_l0.data, theirs.bias_hh_l0.data = ours.recurrence.weight[0].T, ours.recurrence.bias[0, 0]
    x, times, present = torch.randn(1, 5, 2, 3), torch.rand(5), torch.tensor([[True, True, False, True, True]])
    with_time = torch.cat([x[0], times[:, None, None].expand(5, 2, 1)], dim=2)
    torch.testing.assert_close(ours(x, times, present, backwards=True)[-1], theirs(with_time[[4, 3, 1, 0]])[1])


def test_a_field_spread_in_time_has_units_that_switch_all_through_the_span():
    torch.manual_seed(0)
    field = Field(1, [2, 400])
    field.spread_in_time()
    at_rest = torch.zeros(1, 1, 2)
    signs = torch.cat([at_time(at_rest)[0] > 0 for at_time in field.at(torch.linspace(0, 1, 5))])
    switches = (signs[1:] != signs[:-1]).sum(dim=1)
    assert switches.sum() == 400
    assert switches.min() > 70
