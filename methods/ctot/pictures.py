"""Arrays for pictures of CTOT on classes in a plane. Features go back to the plane by least squares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from tdgbench import Arrays, Domain
from tdgbench.nn import Rows

from .dynamics import LatentDynamics

if TYPE_CHECKING:
    from .method import Ctot

POINTS, TRAJECTORIES, STEPS = 100, 12, 5


@torch.no_grad()
def plane_pictures(model: "Ctot", sources: Sequence[Domain], time: float) -> Arrays:
    """`virtual` points at each domain's time, some mined `trajectories`, and their `extrapolation` up to `time`."""
    dynamics = model.network.dynamics
    if not isinstance(dynamics, LatentDynamics):
        return {}
    x = np.concatenate([domain.x for domain in sources])
    z = model.network.backbone.features(model.tensor(x)).cpu().double().numpy()
    slopes = np.linalg.solve(z.T @ z + 1e-3 * len(z) * np.eye(z.shape[1]), z.T @ (x - x.mean(axis=0)))

    def in_plane(points: Tensor) -> np.ndarray:
        return ((points.cpu().numpy() - z.mean(axis=0)) @ slopes + x.mean(axis=0)).astype(np.float32)

    rows = [Rows(model.tensor(domain.x), model.tensor(domain.y, torch.int64)) for domain in sources]
    trajectories = model.mine_trajectories(model.encode_samples(rows), [len(r) for r in rows[-model.window :]])
    mined = next(trajectories.batches(TRAJECTORIES * model.task.outputs))  # (classes, domains, count, size)
    ahead = [model.clock(moment) for moment in np.linspace(model.times[-1], time, STEPS).tolist()]
    continued = dynamics.follow(dynamics.infer(mined, trajectories.present)[0], ahead, model.generator())
    virtual = dynamics.sample([model.clock(moment) for moment in [*model.times, time]], POINTS, model.generator())
    return {
        "virtual": in_plane(virtual.transpose(0, 1)),
        "trajectories": in_plane(mined.where(trajectories.present[..., None, None], torch.nan).transpose(1, 2)),
        "extrapolation": in_plane(continued.transpose(1, 2)),
    }
