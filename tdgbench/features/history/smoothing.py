"""Exponential smoothing of all series at once, over a grid of models that are weighted by their past errors.

A model has a rate for its level, a season (none, the series' own, the shared one, or half of each) and a damped drift
or none. A series' errors and those of all series decide the weights together, so a short series borrows from the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history.batch import rate, ratio

RATES = np.array([0.04, 0.12, 0.25, 0.45, 0.7, 1.0])
SEASON_MIXES = np.array([[0, 0], [1, 0], [0, 1], [0.5, 0.5]])  # of the own season and the shared one
USUAL_MIX = 3
DAMPING = 0.95  # a period, of the drift
DRIFT_RATE, OWN_DRIFT = 0.03, 0.2  # the rest of a series' drift is the shared one
FORGETTING = 0.95  # a period, of past errors
WORST_MISS = 4.0  # in usual errors behind the best model, so that one odd period does not decide
SHARED_SAY = 0.15  # each series' say in the others' weights, for up to ten of them


@dataclass(eq=False)
class Smoothers:
    levels: np.ndarray  # (series, mixes, rates), less the season
    losses: np.ndarray  # (series, 2, mixes, rates): without the drift, and with it
    drifts: np.ndarray  # (series,) in units a period
    shared_losses: np.ndarray
    shared_drift: np.ndarray  # (2,): in units a period, and the periods behind it

    @classmethod
    def blank(cls, series: int) -> Self:
        grid = (2, len(SEASON_MIXES), len(RATES))
        levels, losses = np.zeros((series, *grid[1:])), np.zeros((series, *grid), np.float32)
        return cls(levels, losses, np.zeros(series), np.zeros(grid), np.zeros(2))

    def drift(self, series: np.ndarray) -> np.ndarray:
        return OWN_DRIFT * self.drifts[series] + (1 - OWN_DRIFT) * self.shared_drift[0]

    def forecasts(self, series: np.ndarray, ahead: np.ndarray, seen: np.ndarray, units: np.ndarray) -> np.ndarray:
        """(series, 2, mixes, rates), less the season. A level trails a drift, by less while it has `seen` little."""
        steps = ((1 - DAMPING**ahead) / (1 - DAMPING))[:, None] + np.minimum(1 / RATES - 1, seen[:, None] / 2)
        levels = self.levels[series]
        return np.stack([levels, levels + ((self.drift(series) * units)[:, None] * steps)[:, None]], axis=1)

    def combined(self, series: np.ndarray, forecasts: np.ndarray) -> np.ndarray:
        losses = (self.losses[series] + SHARED_SAY * self.shared_losses).reshape(len(series), -1)
        weights = np.exp(losses.min(axis=1, keepdims=True) - losses)
        return np.einsum("sm,sm->s", weights, forecasts.reshape(losses.shape)) / weights.sum(axis=1)

    def judge(self, series: np.ndarray, misses: np.ndarray, weights: np.ndarray) -> None:
        """`misses` has each model's error, in the series' usual errors."""
        behind = (
            np.minimum(misses - misses.min(axis=(1, 2, 3), keepdims=True), WORST_MISS) * weights[:, None, None, None]
        )
        self.losses[series] = FORGETTING * self.losses[series] + behind
        self.shared_losses = FORGETTING * self.shared_losses + behind.mean(axis=0) * min(len(series), 10)

    def learn(
        self,
        series: np.ndarray,
        values: np.ndarray,
        weights: np.ndarray,
        gaps: np.ndarray,
        seen: np.ndarray,
        units: np.ndarray,
    ) -> None:
        """`values` is (series, mixes), less each season. After a gap, what came before counts for less."""
        before = self.levels[series]
        rates = np.maximum(1 - (1 - RATES) ** np.sqrt(gaps)[:, None], 1 / (seen[:, None] + 1)) * weights[:, None]
        self.levels[series] = after = before + rates[:, None] * (values[:, :, None] - before)
        changes = ratio((after - before)[:, USUAL_MIX, 2], units * gaps).clip(-0.5, 0.5)
        self.drifts[series] += rate(seen + 3, DRIFT_RATE) * (changes - self.drifts[series])
        self.shared_drift[1] += 1
        shared = np.average(changes, weights=np.sqrt(units) + 1e-12)
        self.shared_drift[0] += rate(self.shared_drift[1] + 3, DRIFT_RATE) * (shared - self.shared_drift[0])
