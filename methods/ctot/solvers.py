"""Solving dh = φ(h, t) dt + σ(h, t) ⊙ dW, with our Euler solver or with one of torchsde's."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from .fields import Field


def grid_through(knots: Sequence[float], step: float) -> list[float]:
    """Times from the first knot to the last, about `step` apart, that include every knot."""
    grid = [knots[0]]
    for start, end in pairwise(knots):
        count = max(1, round((end - start) / step))
        grid += [*(start + (end - start) * index / count for index in range(1, count)), end]
    return grid


def euler(fields: Sequence[Field], h0: Tensor, grid: Tensor, increments: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Euler-Maruyama: h ← h + φ(h, t) dt [+ σ(h, t) ⊙ dW] from each time of `grid` to the next.

    `increments` are dt and perhaps dW, for each step. Returns the (groups, times, batch, latent) states, and the last
    field's value in each step.
    """
    states, values = [h0], []
    for time, *moves in zip(grid[:-1], *increments, strict=True):
        h = states[-1]
        for field, move in zip(fields, moves, strict=True):
            value = field(states[-1], time)
            h = h.addcmul(value, move)
        states.append(h)
        values.append(value)
    return torch.stack(states, dim=1), torch.stack(values, dim=1)


class FastSolver:
    """Gives the (groups, times, batch, latent) states at `times`, by Euler steps on `grid` for all groups at once.

    Inside a step, the state follows the line between its ends and a Brownian bridge, so it has its own time's variance.
    """

    def __init__(self, grid: Sequence[float], times: Sequence[float], like: Tensor) -> None:
        nodes, wanted = torch.tensor(grid, dtype=torch.float64), torch.tensor(times, dtype=torch.float64)
        # The step that reaches each time, and the share of that step which has then passed.
        step, dt = (torch.searchsorted(nodes, wanted - 1e-12) - 1).clamp(0, len(grid) - 2), nodes.diff()
        share = (wanted - nodes[step]) / dt[step]
        inside = (nodes[step + 1] - wanted > 1e-12).nonzero()[:, 0]
        self.step, self.inside = step.to(like.device), inside.to(like.device)
        self.grid, self.dt, self.share = nodes.to(like), dt.to(like)[:, None, None, None], share.to(like)[:, None, None]
        self.bridge = (dt[step] * share * (1 - share))[inside].sqrt().to(like)[:, None, None]  # its standard deviation

    def __call__(self, fields: Sequence[Field], h0: Tensor, generator: torch.Generator | None = None) -> Tensor:
        increments = [self.dt]
        if len(fields) == 2:
            increments.append(normal((len(self.dt), *h0.shape), h0, generator) * self.dt.sqrt())
        states, diffusion = euler(fields, h0, self.grid, increments)
        h = states[:, self.step].lerp(states[:, self.step + 1], self.share)
        if len(fields) == 1 or not len(self.inside):
            return h
        bridge = normal((len(self.inside), *h0.shape), h0, generator).transpose(0, 1) * self.bridge
        return h.index_add(1, self.inside, diffusion[:, self.step[self.inside]] * bridge)


class TorchsdeSolver:
    """The same through torchsde, which solves from each time to the next, since it would interpolate linearly."""

    def __init__(self, times: Sequence[float], step: float, method: str, adjoint: bool) -> None:
        self.times, self.step, self.method, self.adjoint = times, step, method, adjoint

    def __call__(self, fields: Sequence[Field], h0: Tensor, generator: torch.Generator | None = None) -> Tensor:
        import torchsde

        knots = sorted({0.0, *self.times})
        states = {0.0: h0.flatten(0, 1)}
        solve = torchsde.sdeint_adjoint if self.adjoint else torchsde.sdeint
        equation = Equation(fields, len(h0))
        for start, end in pairwise(knots):
            # A step that is a hair too long is cut at `end`; one a hair too short would add a sliver of a step.
            dt = (end - start) / math.ceil((end - start) / self.step - 1e-6) * (1 + 1e-9)
            noise = torchsde.BrownianInterval(
                start,
                end,
                size=states[start].shape,
                dtype=h0.dtype,
                device=h0.device,
                entropy=int(torch.randint(2**31, (), generator=generator)),  # else it would draw from NumPy's generator
                levy_area_approximation="space-time" if self.method == "srk" else "none",
            )
            span = torch.tensor([start, end], dtype=torch.float64, device=h0.device)
            states[end] = solve(equation, states[start], span, bm=noise, method=self.method, dt=dt)[-1].to(h0.dtype)
        return torch.stack([states[time].view_as(h0) for time in self.times], dim=1)


class Equation(nn.Module):
    """The fields as torchsde wants them, with the groups' batches joined into one."""

    noise_type = "diagonal"
    sde_type = "ito"

    def __init__(self, fields: Sequence[Field], groups: int) -> None:
        super().__init__()
        self.fields, self.groups = nn.ModuleList(fields), groups

    def f(self, time: Tensor, h: Tensor) -> Tensor:
        return self._value(0, time, h)

    def g(self, time: Tensor, h: Tensor) -> Tensor:
        return self._value(1, time, h) if len(self.fields) == 2 else 0 * h

    def _value(self, field: int, time: Tensor, h: Tensor) -> Tensor:
        return self.fields[field](h.unflatten(0, (self.groups, -1)), time).flatten(0, 1)


def normal(shape: Sequence[int], like: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """Standard normal draws, made on the CPU so that a seed gives the same ones on every device."""
    return torch.randn(shape, generator=generator, dtype=like.dtype).to(like.device)
