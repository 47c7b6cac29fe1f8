"""Stage 2: trajectories, mined by linking each domain's rows to those of its neighbours in time."""

import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from tdgbench import TdgError

ABSENT = -1
RARE_ROWS = 10  # a class keeps this many rows in a sample, if it has them

# Takes two sets of points. Returns each row's partner in the second set.
Link = Callable[[np.ndarray, np.ndarray], np.ndarray]


def stratified_sample(groups: np.ndarray, size: int, generator: np.random.Generator) -> np.ndarray:
    """Indices of about `size` rows, with each group in its own proportion and no rare group lost."""
    if size >= len(groups):
        return np.arange(len(groups))
    picks = []
    for members in (np.flatnonzero(groups == group) for group in np.unique(groups)):
        quota = max(RARE_ROWS, round(size * len(members) / len(groups)))
        picks.append(generator.permutation(members)[:quota])
    return np.sort(np.concatenate(picks))


def squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    points, others = points.astype(np.float64), others.astype(np.float64)
    return np.maximum((points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T, 0)


def transport_plan(cost: np.ndarray, entropy: float = 0.0) -> np.ndarray:
    """The optimal plan between uniform weights: exact, or Sinkhorn's with `entropy` times the mean cost."""
    import ot  # takes a second, which planning and prediction need not pay

    if not np.isfinite(cost).all():  # POT would return a wrong plan as solved
        raise TdgError("the transport costs are not finite; the extractor has diverged")
    cost = cost / (cost.mean() or 1.0)
    rows, columns = (np.full(count, 1 / count) for count in cost.shape)
    if entropy:
        # The plain iteration is far quicker, but exp(-cost / entropy) must not underflow.
        method = "sinkhorn" if cost.max() / entropy < 500 else "sinkhorn_log"
        with warnings.catch_warnings(action="ignore"):
            plan = ot.sinkhorn(rows, columns, cost, entropy, method=method, numItermax=5000, stopThr=1e-5)
        if not np.abs(plan.sum(axis=0) - columns).sum() + np.abs(plan.sum(axis=1) - rows).sum() < 0.01:
            raise TdgError(f"Sinkhorn did not converge with entropy={entropy}; raise it, or use 0 for exact transport")
        return plan
    plan, log = ot.emd(rows, columns, cost, numItermax=10**9, log=True)
    if log["result_code"] != 1:
        raise TdgError(f"exact transport failed: {log['warning']}")
    return plan


def link_by_transport(points: np.ndarray, others: np.ndarray, entropy: float = 0.0) -> np.ndarray:
    """A row's partner is the column that receives most of its mass."""
    return transport_plan(squared_distances(points, others), entropy).argmax(axis=1)


def mine(points: Sequence[np.ndarray], groups: Sequence[np.ndarray], group: int, start: int, link: Link) -> np.ndarray:
    """One group's trajectories as (trajectories, domains) row indices: one for each of its rows in domain `start`.

    Links pass over a domain that lacks the group, where the index is ABSENT. If `start` is such a domain, the
    trajectories start where the group has most rows.
    """
    members = [np.flatnonzero(labels == group) for labels in groups]
    if not len(members[start]):
        start = int(np.argmax([len(rows) for rows in members]))
    paths = np.full((len(members[start]), len(points)), ABSENT)
    paths[:, start] = members[start]
    present = [domain for domain, rows in enumerate(members) if len(rows)]
    for chain in ([d for d in present if d >= start], [d for d in reversed(present) if d <= start]):
        places = np.arange(len(paths))  # each trajectory's place among the current domain's members
        for here, there in pairwise(chain):
            places = link(points[here][members[here]], points[there][members[there]])[places]
            paths[:, there] = members[there][places]
    return paths
