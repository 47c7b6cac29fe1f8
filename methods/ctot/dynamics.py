"""Stage 3: a latent ODE or SDE for each group, fitted to the trajectories as a variational autoencoder."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from .config import DynamicsConfig
from .fields import Field, xavier_linear
from .gru import StackedGRU
from .interpolation import Interpolation
from .solvers import FastSolver, TorchsdeSolver, grid_through, normal
from .trajectories import ABSENT

MAX_WIDTH = 128
MIN_BATCH = 4  # trajectories of one group in an update
# Exponential growth would overflow at a distant time, so the state is held from here on; the sources end before 1.
MAX_TIME = 4.0

Log = Callable[[str, Tensor], None]  # a method's `log`


@dataclass(frozen=True, eq=False)
class Trajectories:
    """All groups' trajectories through the sources, one group after another."""

    points: Tensor  # (trajectories, domains, size): z, followed for regression by y
    counts: Tensor  # (groups,)
    present: Tensor  # (groups, domains): False where a group has no rows

    @classmethod
    def along(cls, paths: Sequence[np.ndarray], points: Sequence[Tensor]) -> "Trajectories":
        """From each group's (trajectories, domains) row indices into each domain's `points`."""
        device = points[0].device
        rows = torch.as_tensor(np.concatenate(paths), device=device)
        visited = torch.stack([domain[rows[:, s]] for s, domain in enumerate(points)], dim=1)
        counts = torch.tensor([len(group) for group in paths], device=device)
        present = torch.as_tensor(np.stack([(group != ABSENT).any(axis=0) for group in paths]), device=device)
        return cls(visited, counts, present)

    def group_batch(self, size: int) -> int:
        """Each group's equal share of a batch of about `size` trajectories."""
        return max(MIN_BATCH, size // len(self.counts))

    def batches(self, size: int) -> Iterator[Tensor]:
        """Endless random batches of about `size` trajectories, as (groups, domains, batch, size) points."""
        counts = self.counts.cpu()[:, None]
        starts = (counts.cumsum(0) - counts).clamp(max=len(self.points) - 1)
        counts = counts.clamp(min=1)  # an empty group draws another's trajectory, and is `present` nowhere
        domains = self.points.shape[1]
        offsets = torch.arange(domains)[:, None]
        points = self.points.flatten(0, 1)
        while True:
            drawn = starts + torch.randint(2**62, (len(counts), self.group_batch(size))) % counts
            rows = drawn[:, None] * domains + offsets  # (groups, domains, batch)
            yield points.index_select(0, rows.flatten().to(points.device)).unflatten(0, rows.shape)

    def shares(self, first: int = 0) -> Tensor:
        """Each domain's weight in a group's mean over those where it is present: (groups, domains from `first`)."""
        present = self.present[:, first:].to(self.points)
        return present / present.sum(dim=1, keepdim=True).clamp(min=1)

    def mean_square(self, errors: Tensor, first: int = 0) -> Tensor:
        """The sum over groups of the mean square of (groups, domains from `first`, ...) errors, where present."""
        return (errors.flatten(2).square().mean(dim=2) * self.shares(first)).sum()


class LatentDynamics(nn.Module):
    """h_0 ~ N(m, diag v) at time 0, then dh = φ(h, t) dt [+ σ(h, t) ⊙ dW], decoded by a linear ψ."""

    def __init__(self, groups: int, size: int, times: Sequence[float], config: DynamicsConfig, noisy: bool) -> None:
        super().__init__()
        self.times = times
        self.config = config
        latent = config.latent
        width = min(size, MAX_WIDTH)
        self.prior = nn.Parameter(torch.zeros(groups, 1, 2 * latent))  # mean and log variance
        self.reader = StackedGRU(groups, size, config.posterior_width)
        self.posterior = xavier_linear(groups, config.posterior_width, 2 * latent)
        self.decoder = xavier_linear(groups, latent, size)
        self.drift = Field(groups, [latent, width, width, latent])
        self.diffusion = Field(groups, [latent, width, latent]) if noisy else None
        if config.spread_in_time:
            for field in self.fields:
                field.spread_in_time()

    def objective(
        self, trajectories: Trajectories, interpolation: Interpolation | None, log: Log
    ) -> Callable[[], Tensor]:
        """L_rec + λ_kl KL + λ_itp L_itp on a fresh batch, summed over the groups."""
        domains = len(self.times)
        between = interpolation.times(self.times) if interpolation else []
        solve = self.solver([*self.times, *between])
        batches = trajectories.batches(self.config.batch_size)

        def loss() -> Tensor:
            points = next(batches)
            mean, log_variance = self.infer(points, trajectories.present)
            h0 = mean + normal(mean.shape, mean) * (log_variance / 2).exp()
            at_sources, in_between = solve(self.fields, h0).split([domains, len(between)], dim=1)

            reconstruction = trajectories.mean_square(self.decode(at_sources) - points)
            kl = self.kl(mean, log_variance)
            log("L_rec", reconstruction)
            log("KL", kl)
            total = reconstruction + self.config.kl_weight * kl
            if interpolation:
                mismatch = interpolation.loss(self.decode(in_between))
                log("L_itp", mismatch)
                total = total + interpolation.weight * mismatch
            return total

        return loss

    def sample(self, times: Sequence[float], count: int, generator: torch.Generator) -> Tensor:
        """Virtual points, drawn from the prior: (groups, times, count, size)."""
        mean, log_variance = self.prior.chunk(2, dim=-1)
        h0 = mean + normal((len(mean), count, mean.shape[-1]), mean, generator) * (log_variance / 2).exp()
        return self.follow(h0, times, generator)

    def follow(self, h0: Tensor, times: Sequence[float], generator: torch.Generator) -> Tensor:
        solve = self.solver([min(max(time, self.times[0]), MAX_TIME) for time in times])
        return self.decode(solve(self.fields, h0, generator))

    def infer(self, points: Tensor, present: Tensor) -> tuple[Tensor, ...]:
        """The mean and log variance of q(h_0), from a reading of each trajectory backwards in time."""
        state = self.reader(points, points.new_tensor(self.times), present, backwards=True)[-1]
        return self.posterior(state).chunk(2, dim=-1)

    def kl(self, mean: Tensor, log_variance: Tensor) -> Tensor:
        prior_mean, prior_log_variance = self.prior.chunk(2, dim=-1)
        log_ratio = log_variance - prior_log_variance
        terms = log_ratio.exp() + (mean - prior_mean).square() * (-prior_log_variance).exp() - 1 - log_ratio
        return terms.sum() / (2 * mean.shape[1])

    def decode(self, h: Tensor) -> Tensor:
        """(groups, times, batch, latent) -> (groups, times, batch, size)."""
        return self.decoder(h.flatten(1, 2)).unflatten(1, h.shape[1:3])

    @property
    def fields(self) -> list[Field]:
        return [self.drift] if self.diffusion is None else [self.drift, self.diffusion]

    def solver(self, times: Sequence[float]) -> FastSolver | TorchsdeSolver:
        gap = self.times[0]  # h_0 stands one mean gap before the first source
        step = gap / self.config.substeps
        if self.config.solver != "fast":
            return TorchsdeSolver(times, step / 2, self.config.solver, self.config.adjoint)
        ahead = math.ceil((max(times) - self.times[-1]) / gap - 1e-12)
        future = [self.times[-1] + gap * (index + 1) for index in range(ahead)]
        return FastSolver(grid_through([0.0, *self.times, *future], step), times)
