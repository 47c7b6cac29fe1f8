"""Arrays for pictures of CTOT on classes in a plane. Features go back to the plane by least squares."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from tdgbench import Arrays

from .dynamics import LatentDynamics, Trajectories

POINTS, TRAJECTORIES, STEPS = 100, 12, 5

ToPlane = Callable[[Tensor], np.ndarray]


def way_back(x: np.ndarray, features: Tensor) -> ToPlane:
    """From features to the plane, fitted on the rows `x` and their `features`."""
    z = features.cpu().double().numpy()
    slopes = np.linalg.solve(z.T @ z + 1e-3 * len(z) * np.eye(z.shape[1]), z.T @ (x - x.mean(axis=0)))
    return lambda points: ((points.cpu().numpy() - z.mean(axis=0)) @ slopes + x.mean(axis=0)).astype(np.float32)


def plane_pictures(
    dynamics: LatentDynamics,
    trajectories: Trajectories,
    times: Sequence[float],
    in_plane: ToPlane,
    generator: Callable[[], torch.Generator],
) -> Arrays:
    """`virtual` points at each of `times`, some mined `trajectories`, and their `extrapolation` over the last gap."""
    mined = next(trajectories.batches(TRAJECTORIES * len(trajectories.counts)))  # (classes, domains, count, size)
    ahead = np.linspace(times[-2], times[-1], STEPS).tolist()
    continued = dynamics.follow(dynamics.infer(mined, trajectories.present)[0], ahead, generator())
    return {
        "virtual": in_plane(dynamics.sample(times, POINTS, generator()).transpose(0, 1)),
        "trajectories": in_plane(mined.where(trajectories.present[..., None, None], torch.nan).transpose(1, 2)),
        "extrapolation": in_plane(continued.transpose(1, 2)),
    }
