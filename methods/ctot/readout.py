"""Stage 4: a predictor from virtual points. A kernel density for classes, ridge regression for values."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

Readout = Callable[[Tensor], Tensor]  # from (rows, width) features to (rows, outputs) logits or values


def kernel_density(points: Tensor, log_shares: Tensor, bandwidth: float) -> Readout:
    """log p(z | k) + log p(k) up to a constant, from (classes, count, width) `points`.

    All stays in log space, since far from the points every kernel underflows to the same 0.
    """
    flat = points.flatten(0, 1).double()
    # -|z - p|² / 2b² without the term in |z|², which is the same for all classes
    directions = flat.T / bandwidth**2
    offsets = -flat.square().sum(dim=1) / (2 * bandwidth**2)

    def logits(z: Tensor) -> Tensor:
        densities = offsets.addmm(z.double(), directions).unflatten(1, points.shape[:2]).logsumexp(dim=2)
        return (densities + log_shares).log_softmax(dim=1).float()

    return logits


def ridge_regression(z: Tensor, y: Tensor, strength: float) -> Readout:
    """Least squares with a penalty on the slopes and none on the intercept. y has one column, or several."""
    z, y = z.double(), y.double().reshape(len(y), -1)
    centre, level = z.mean(dim=0), y.mean(dim=0)
    gram = (z - centre).T @ (z - centre)
    # The floor keeps the system solvable when a distant time has spread the points very far.
    penalty = (strength + 1e-12 * gram.trace()) * torch.eye(len(gram), dtype=gram.dtype, device=gram.device)
    slopes = torch.linalg.solve(gram + penalty, (z - centre).T @ (y - level))
    return lambda features: ((features.double() - centre) @ slopes + level).float()


def forecast_shares(counts: np.ndarray) -> np.ndarray:
    """The next class shares from (domains, classes) counts, by exponential smoothing, which is ARIMA(0, 1, 1).

    The smoothing rate is the one with the least one-step error on the sources. Half a row is added to each count, so
    a class that the last sources lack remains possible.
    """
    shares = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    rates = np.linspace(0.1, 1, 10)[:, None]
    levels, errors = np.tile(shares[0], (len(rates), 1)), np.zeros(len(rates))
    for seen, share in enumerate(shares[1:], start=2):
        errors += ((share - levels) ** 2).sum(axis=1)
        levels += np.maximum(rates, 1 / seen) * (share - levels)  # at first, the plain mean
    return levels[errors.argmin()]
