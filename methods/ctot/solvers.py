"""Solving dh = φ(h, t) dt + σ(h, t) ⊙ dW, with our Euler solver or with one of torchsde's."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from .euler import euler
from .fields import Field


def grid_through(knots: Sequence[float], step: float) -> list[float]:
    """Times from the first knot to the last, about `step` apart, that include every knot."""
    grid = [knots[0]]
    for start, end in pairwise(knots):
        count = max(1, round((end - start) / step))
        grid += [*(start + (end - start) * index / count for index in range(1, count)), end]
    return grid


class FastSolver:
    """Gives the state at `times` by Euler steps on `grid`. All that does not depend on the state is laid out once.

    Inside a step, the state follows that step's drift and a Brownian bridge, so it has the variance of its own time.
    """

    def __init__(self, grid: Sequence[float], times: Sequence[float], like: Tensor) -> None:
        nodes, wanted = torch.tensor(grid, dtype=torch.float64), torch.tensor(times, dtype=torch.float64)
        node = torch.searchsorted(nodes, wanted + 1e-12, right=True) - 1  # the last at or before each time
        inside = (wanted - nodes[node] > 1e-12).nonzero()[:, 0]
        self.grid, self.dt = nodes.to(like), nodes.diff().to(like)[:, None, None, None]
        self.node, self.inside, self.step = node.to(like.device), inside.to(like.device), node[inside].to(like.device)
        self.elapsed = (wanted - nodes[node])[inside].to(like)[:, None, None, None]

    def __call__(self, fields: Sequence[Field], h0: Tensor, generator: torch.Generator | None = None) -> Tensor:
        increments = [self.dt]
        if len(fields) == 2:
            increments.append(normal((len(self.dt), *h0.shape), h0, generator).mul_(self.dt.sqrt()))
        states, *values = euler(fields, h0, self.grid, increments)
        h = states.index_select(0, self.node)  # (times, groups, batch, latent)
        if not len(self.inside):
            return h
        moves = values[0].index_select(0, self.step) * self.elapsed
        if len(fields) == 2:
            share = self.elapsed / self.dt[self.step]
            bridge = normal(moves.shape, h0, generator).mul_((self.elapsed * (1 - share)).sqrt())
            moves = moves.addcmul(
                values[1].index_select(0, self.step), bridge.addcmul_(increments[1][self.step], share)
            )
        return h.index_add(0, self.inside, moves)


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
        return torch.stack([states[time] for time in self.times]).unflatten(1, h0.shape[:2])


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
