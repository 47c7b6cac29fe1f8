"""The baseline: the recipe of CTOT's release, put together from our own parts."""

from dataclasses import dataclass
from itertools import pairwise

import torch
import torchsde

from tdgbench.methods.ctot import CtotOde, CtotSde
from tdgbench.methods.ctot.dynamics import LatentDynamics, Trajectories
from tdgbench.methods.ctot.solvers import Equation


@dataclass(frozen=True)
class Release:
    method: type
    pretrain_steps: int
    rows_a_domain: int
    steps: int
    batch_size: int
    latent: int
    posterior_width: int

    def settings(self, domains):
        """Our settings for the same networks and batches, on all sources."""
        return {
            "pretrain_batch": self.rows_a_domain * domains,
            "batch_size": self.batch_size,
            "latent": self.latent,
            "posterior_width": self.posterior_width,
            "window": 0,
            "loss": "paper",
        }


# The release has settings for 2-Moons and House only. Elec2's step counts are assumed: House's for the dynamics, and
# for pretraining a sixth of House's, which matches the release's measured time. Rot-MNIST is compared by step alone.
RELEASES = {
    "moons": Release(CtotOde, 30_000, 200, 2_000, 50, 32, 8),
    "house": Release(CtotSde, 30_000, 128, 9_000, 128, 64, 16),
    "elec2": Release(CtotOde, 5_000, 128, 9_000, 64, 32, 16),
    "rot-mnist": Release(CtotSde, 0, 16, 0, 128, 32, 16),
}


class ReleaseDynamics(LatentDynamics):
    """One class's model, solved by torchsde's Euler at dt = 0.02."""

    def solver(self, times):
        knots = sorted({0.0, *times})
        places = [knots.index(time) for time in times]

        def solve(fields, h0, generator=None):
            path = torchsde.sdeint(Equation(fields, 1), h0[0], torch.tensor(knots), method="euler", dt=0.02)
            return path[None, places]

        return solve


def release_objective(model, trajectories):
    """The loss of one step with one model and one solve for each class, and the weights that it trains."""
    ours = model.network.dynamics
    config = type(ours.config)(**vars(ours.config) | {"batch_size": ours.config.batch_size // model.task.outputs})
    edges = [0, *trajectories.counts.cumsum(0).tolist()]
    losses, weights = [], []
    for group, (start, end) in enumerate(pairwise(edges)):
        own = Trajectories(trajectories.points[start:end], trajectories.counts[[group]], trajectories.present[[group]])
        dynamics = ReleaseDynamics(1, own.points.shape[2], ours.times, config, model.noisy)
        losses.append(dynamics.objective(own, model.interpolation(own)))
        weights += dynamics.parameters()
    return lambda: sum(loss() for loss in losses), weights
