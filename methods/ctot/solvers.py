"""Solving dh = φ(h, t) dt + σ(h, t) ⊙ dW, with our Euler solver or with one of torchsde's."""

import bisect
import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from .fields import Field

ROUNDING = 1e-12  # times that are closer than this count as the same


def grid_through(knots: Sequence[float], step: float) -> list[float]:
    """Times from the first knot to the last, about `step` apart, that include every knot."""
    grid = [knots[0]]
    for start, end in pairwise(knots):
        count = max(1, round((end - start) / step))
        grid += [*(start + (end - start) * index / count for index in range(1, count)), end]
    return grid


class FastSolver:
    """Euler-Maruyama steps on `grid`, h ← h + φ(h, t) dt [+ σ(h, t) ⊙ dW], for all groups at once.

    Inside a step, the state follows the line between its ends and a Brownian bridge, so it has its own time's variance.
    """

    def __init__(self, grid: Sequence[float], times: Sequence[float]) -> None:
        self.grid = grid
        self.dt = [end - start for start, end in pairwise(grid)]
        self.places = [_place_on(grid, time) for time in times]

    def __call__(self, fields: Sequence[Field], h0: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """The (groups, times, batch, latent) states at the times asked for."""
        starts = h0.new_tensor(self.grid[:-1])
        drift = fields[0].at(starts)
        noisy = len(fields) == 2
        if noisy:
            diffusion = fields[1].at(starts)
            noise = normal((len(self.dt), *h0.shape), h0, generator).unbind()

        states = [h0]
        sigmas = []
        for step, dt in enumerate(self.dt):
            h = states[-1].add(drift[step](states[-1]), alpha=dt)
            if noisy:
                sigmas.append(diffusion[step](states[-1]))
                h = h.addcmul(sigmas[-1], noise[step], value=math.sqrt(dt))
            states.append(h)

        if noisy:
            inside = sum(share < 1 for _, share in self.places)
            bridges = iter(normal((inside, *h0.shape), h0, generator))
        wanted = []
        for step, share in self.places:
            h = states[step + 1]
            if share < 1:
                h = states[step].lerp(h, share)
                if noisy:
                    h = h.addcmul(sigmas[step], next(bridges), value=math.sqrt(self.dt[step] * share * (1 - share)))
            wanted.append(h)
        return torch.stack(wanted, dim=1)


def _place_on(grid: Sequence[float], time: float) -> tuple[int, float]:
    """The step of `grid` that reaches `time`, and the share of that step which has then passed."""
    step = bisect.bisect_left(grid, time - ROUNDING, 1, len(grid) - 1) - 1
    start, end = grid[step : step + 2]
    if end - time <= ROUNDING:
        return step, 1.0
    return step, (time - start) / (end - start)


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
