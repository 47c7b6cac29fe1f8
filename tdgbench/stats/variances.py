"""Variances from two or three replicates each, steadied by what the other methods' variances show."""

import numpy as np

FEWEST_TO_POOL = 6


def moderated(variances: np.ndarray, freedom: np.ndarray, most_borrowed: float) -> tuple[np.ndarray, np.ndarray]:
    """Empirical Bayes variances and their degrees of freedom, as in the moderated t-test.

    The more alike the variances are, the more each borrows from the rest. Unlike there, none is lowered: a method
    can really be the one unsteady one. A variance of zero, as of a deterministic method, stays out of it.
    """
    from scipy.optimize import brentq
    from scipy.special import digamma, polygamma

    used = (variances > 1e-12 * variances.max(initial=0)) & (freedom > 0)
    if used.sum() < FEWEST_TO_POOL:
        return variances, freedom
    half = freedom[used] / 2
    logs = np.log(variances[used]) - digamma(half) + np.log(half)
    excess = logs.var(ddof=1) - polygamma(1, half).mean()  # beyond the spread that chance alone gives
    borrowed = min(most_borrowed, freedom[used].sum() - freedom[used].max())
    if excess > polygamma(1, borrowed / 2):
        borrowed = 2 * brentq(lambda h: polygamma(1, h) - excess, 1e-6, borrowed / 2)
    prior = np.exp(logs.mean() + digamma(borrowed / 2) - np.log(borrowed / 2))
    pooled = (borrowed * prior + freedom * variances) / (borrowed + freedom)
    return np.where(used, np.maximum(variances, pooled), variances), np.where(used, freedom + borrowed, freedom)
