"""What a row's own circumstances add to its series' level: its weekday and hour, and switches such as `open`.

They are taken out of a period before it is smoothed, so a month in which the shop was shut does not lower its level.
All effects are in the series' units (see `values.py`), and `flips` are as `UsualInputs.flips` returns them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history.averages import smoothing_rate
from tdgbench.features.history.batch import Batch

PROFILE_RATE = 0.4
FORGETTING = 0.95  # The weight that the regression's earlier rows keep from one period to the next.
RIDGE = 0.1  # The weight of the prior, in rows.
LEAST_FACTOR = 0.1  # Switching back undoes at most a fall to this share of the level.


@dataclass(eq=False)
class Effects:
    """One ridge regression for all series, on the switches and on each series' profile over the slots.

    The profile is a term of the regression, so that it counts only as far as it has proved real.
    """

    is_proportional: bool  # Whether an effect is a share of the level, and not a fixed amount.
    profiles: np.ndarray  # (series, slots) How far each slot usually lies from its period's mean.
    visits: np.ndarray  # (series, slots) The number of periods behind each profile value.
    moments: np.ndarray  # (terms, terms + 1) The regression's X'X, with X'y as the last column.
    coefficients: np.ndarray  # (terms,) One for each switch, and the last for the profile.

    @classmethod
    def blank(cls, series_count: int, slot_count: int, switch_count: int, is_proportional: bool) -> Self:
        terms = switch_count + 1
        return cls(
            is_proportional,
            profiles=np.zeros((series_count, slot_count), np.float32),
            visits=np.zeros((series_count, slot_count), np.float32),
            moments=np.zeros((terms, terms + 1)),
            coefficients=np.eye(terms)[-1],
        )

    def of_rows(self, batch: Batch, flips: np.ndarray) -> np.ndarray:
        """Return each row's whole effect."""
        return self.of_switches(flips) + self.coefficients[-1] * self.profiles[batch.series, batch.slots]

    def of_switches(self, flips: np.ndarray) -> np.ndarray:
        """Return the effect of each row's switches. If switching on doubles the level, switching off halves it."""
        on = self.coefficients[:-1]
        off = 1 / np.maximum(1 + on, LEAST_FACTOR) - 1 if self.is_proportional else -on
        return (flips > 0) @ on + (flips < 0) @ off

    def reliability(self, flips: np.ndarray) -> np.ndarray:
        """Return how much each row says about its series' level, from 0 to 1. A large switch makes it say little."""
        return 1 / (1 + np.abs(self.of_switches(flips))) ** 2

    def is_untried(self, flips: np.ndarray) -> np.ndarray:
        """Return which rows have a switch on that no series has yet turned on."""
        never_on = self.moments.diagonal()[:-1] == 0
        return ((flips > 0) & never_on).any(axis=1)

    def learn_coefficients(self, batch: Batch, flips: np.ndarray, deviations: np.ndarray, weights: np.ndarray) -> None:
        """Add each row's deviation from its series' level to the regression, unless a switch was turned off there."""
        terms = np.column_stack([flips, self.profiles[batch.series, batch.slots]])
        weights = np.where((flips < 0).any(axis=1), 0, weights)
        self.moments = FORGETTING * self.moments + (terms.T * weights) @ np.column_stack([terms, deviations])
        # The prior is that a switch has no effect, and that the profile holds in full.
        prior = RIDGE * np.eye(len(self.coefficients))
        self.coefficients = np.linalg.solve(self.moments[:, :-1] + prior, self.moments[:, -1] + prior[-1])

    def learn_profiles(self, batch: Batch, residuals: np.ndarray, weights: np.ndarray) -> None:
        """Update the profiles from what the period's mean and the effects leave unexplained of each row."""
        first_rows, groups = batch.by_slot()
        cells = batch.series[first_rows], batch.slots[first_rows]
        weights = weights[first_rows]
        deviations = np.bincount(groups, residuals) / np.bincount(groups) + self.coefficients[-1] * self.profiles[cells]
        self.visits[cells] += weights
        rates = weights * smoothing_rate(self.visits[cells], PROFILE_RATE)
        self.profiles[cells] += rates * (deviations - self.profiles[cells])
