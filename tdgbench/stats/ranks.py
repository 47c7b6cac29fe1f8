"""Ranks of methods."""

import numpy as np


def shared_ranks(losses: np.ndarray) -> np.ndarray:
    """1 for the least. Losses that are equal but for rounding share the mean of their ranks."""
    equal = np.isclose(losses[:, None], losses, rtol=1e-9, atol=0)
    return ((losses < losses[:, None]) & ~equal).sum(axis=1) + (equal.sum(axis=1) + 1) / 2
