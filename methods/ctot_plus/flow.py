"""The flow: optimal transport links neighbouring sources, and a linear ODE dp/dt = pA + b is fitted to the links.

A point p is a row's leading principal components, followed for regression by its weighted label. Each group (a class,
or all rows of a regression) has its own ODE, stored as one matrix [[A, 0], [b, 0]] that acts on [p, 1].
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..ctot.trajectories import link_by_transport

MAX_COMPONENTS = 32
MAX_GAPS = 8.0  # the flow is followed no further, since it may grow exponentially
MAX_MOVE = 1e3


@dataclass(frozen=True, eq=False)
class Links:
    """Between one source and the one before it."""

    midpoints: np.ndarray  # (links, size)
    velocities: np.ndarray  # (links, size)
    groups: np.ndarray  # (links,)


def principal_axes(x: Tensor, count: int) -> Tensor:
    """(inputs, count) orthonormal directions of the greatest variance of the rows x."""
    centred = (x - x.mean(dim=0)).double()
    return torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -count:].float()


def links_between(points: Sequence[np.ndarray], groups: Sequence[np.ndarray], gap: float) -> Links:
    """Link each point of the later of two sources to a point of its group in the earlier."""
    (earlier, later), (earlier_groups, later_groups) = points, groups
    origins = np.full(len(later), -1)
    for group in np.intersect1d(earlier_groups, later_groups):
        candidates = np.flatnonzero(earlier_groups == group)
        origins[later_groups == group] = candidates[
            link_by_transport(later[later_groups == group], earlier[candidates])
        ]
    linked = origins >= 0
    start, end = earlier[origins[linked]].astype(np.float64), later[linked]
    return Links((start + end) / 2, (end - start) / gap, later_groups[linked])


def fit_flow(links: Sequence[Links], group_count: int, size: int, ridge: float) -> np.ndarray:
    """(groups, size + 1, size + 1): ridge regression of velocity on position. A group without links stands still.

    Position is the link's midpoint. Regressing on its start would read the links' noise as a pull towards the mean.
    """
    flow = np.zeros((group_count, size + 1, size + 1))
    for group in range(group_count) if links else ():
        position = np.concatenate([step.midpoints[step.groups == group] for step in links])
        velocity = np.concatenate([step.velocities[step.groups == group] for step in links])
        if len(position):
            centred = position - position.mean(axis=0)
            penalty = (ridge * centred.var(axis=0).sum() + 1e-9) * np.eye(size)
            slopes = np.linalg.solve(centred.T @ centred + penalty, centred.T @ velocity)
            flow[group, :size, :size] = slopes
            flow[group, size, :size] = velocity.mean(axis=0) - position.mean(axis=0) @ slopes
    return flow


def displacement(points: Tensor, groups: Tensor, flow: Tensor, gaps: float) -> Tensor:
    """How far the flow carries each of the (count, size) points in `gaps` mean gaps."""
    solution = torch.linalg.matrix_exp(min(max(gaps, -MAX_GAPS), MAX_GAPS) * flow.double())
    start = torch.column_stack([points, points.new_ones(len(points))]).double()
    end = start[:, None].bmm(solution[groups])[:, 0]
    return (end - start)[:, :-1].nan_to_num().clamp(-MAX_MOVE, MAX_MOVE).float()
