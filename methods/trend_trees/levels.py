"""Forecasting a level: exponential smoothing with a drift, as in the theta method (Hyndman and Billah, 2003)."""

import numpy as np

SMOOTHING = (0.2, 0.4, 0.7, 1.0)
MEMORY = 8.0  # the half-life, in periods, of the evidence for a drift or a rate of smoothing
DOUBT = 2.0  # a drift within the root of this many standard errors of zero is dropped, and a greater one shrunk
DAMPING = 0.8  # a period, of a trend in the inputs' effects
LEVEL_DAMPING = 0.95


def level_and_drift(periods: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (periods, series) levels, each series' smoothed level at the last period, and its change a period."""
    if len(periods) < 4:
        return levels[-1], np.zeros(levels.shape[1])
    changes = np.diff(levels, axis=0) / np.diff(periods)[:, None]
    weights = 0.5 ** ((periods[-1] - periods[1:]) / MEMORY)
    weights /= weights.sum()
    mean, count = weights @ changes, 1 / (weights @ weights)
    variance = weights @ np.square(changes - mean) / max(count - 1, 1e-9)
    drift = mean * np.maximum(1 - DOUBT * variance / (mean**2 + 1e-12), 0)

    steady, rates = levels - (periods - periods[-1])[:, None] * drift, np.array(SMOOTHING)[:, None]
    smoothed, squares = np.tile(steady[0], (len(rates), 1)), np.full((len(rates), 1), 1e-12)  # (rates, series)
    for level, weight in zip(steady[1:], weights, strict=True):
        squares = squares + weight * np.square(level - smoothed)
        smoothed = smoothed + rates * (level - smoothed)
    likelihoods = (squares / squares.min(axis=0)) ** (-count / 2)
    return np.average(smoothed, axis=0, weights=likelihoods), drift


def damped(ahead: np.ndarray, rate: float = DAMPING) -> np.ndarray:
    """Periods after the last source, which count for less and less. Earlier ones stay as they are."""
    return np.where(ahead > 0, (rate ** np.maximum(ahead, 0) - 1) / np.log(rate), ahead)
