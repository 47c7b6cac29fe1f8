"""What a row's own circumstances add to its series' level: its weekday and hour, and switches such as `open`.

They are taken out of a period before it is smoothed, so a month in which the shop was shut does not lower its level.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history.batch import Batch, rate, ratio

SLOT_RATE = 0.4
FORGETTING = 0.95  # a period
AT_REST = 0.85  # a switch that has been on for this share of a series' recent rows is usually on there
RIDGE = 0.1  # in rows


@dataclass(eq=False)
class Effects:
    switches: np.ndarray  # which of the inputs have two values: 0, the commoner, and 1
    proportional: bool  # an effect is a share of the level, so switching back undoes it by a smaller share
    usual: np.ndarray  # (series, inputs): each input's moving mean
    profiles: np.ndarray  # (series, slots): a slot's deviation from its period, in units
    visits: np.ndarray  # (series, slots)
    latest: np.ndarray  # (series, slots): the newest value at each
    # One regression for all series, on the switches and on the profile, which so counts only as far as it is real.
    moments: np.ndarray  # (terms, terms + 1)
    sizes: np.ndarray  # (terms,)

    @classmethod
    def blank(cls, series: int, slots: int, inputs: int, switches: np.ndarray, proportional: bool) -> Self:
        terms, (profiles, visits) = len(switches) + 1, np.zeros((2, series, slots), np.float32)
        usual, latest = np.full((series, inputs), np.nan), np.full((series, slots), np.nan)
        return cls(
            switches, proportional, usual, profiles, visits, latest, np.zeros((terms, terms + 1)), np.eye(terms)[-1]
        )

    def unusual(self, batch: Batch) -> np.ndarray:
        """(rows, inputs): each input less its series' usual value of it."""
        return batch.inputs - self.usual[batch.series]

    def of(self, batch: Batch) -> np.ndarray:
        """(rows,) in units."""
        return self._switched(self._flips(batch)) + self.sizes[-1] * self.profiles[batch.series, batch.slots]

    def at_rest(self, batch: Batch) -> np.ndarray:
        """(rows,) whether every switch is in its series' usual position."""
        return np.count_nonzero(self._flips(batch), axis=1) == 0

    def untried(self, batch: Batch) -> np.ndarray:
        """(rows,) whether a switch has left its usual position for the first time in any series."""
        return (self._flips(batch).clip(0) * (self.moments.diagonal()[:-1] == 0)).any(axis=1)

    def sureness(self, batch: Batch) -> np.ndarray:
        """(rows,) how much a row says of its series' level: the less, the further a switch moves it."""
        return 1 / (1 + np.abs(self._switched(self._flips(batch)))) ** 2

    def estimate(self, batch: Batch, deviations: np.ndarray, weights: np.ndarray) -> None:
        """From each row's deviation from its series' moving mean, in units."""
        flips = self._flips(batch)
        terms, weights = (
            np.column_stack([flips, self.profiles[batch.series, batch.slots]]),
            weights * (flips >= 0).all(axis=1),
        )
        self.moments = FORGETTING * self.moments + (terms.T * weights) @ np.column_stack([terms, deviations])
        prior = RIDGE * np.eye(len(self.sizes))  # towards no effect of a switch, and the whole of the profile
        self.sizes = np.linalg.solve(self.moments[:, :-1] + prior, self.moments[:, -1] + prior[-1])

    def learn_slots(self, batch: Batch, y: np.ndarray, left: np.ndarray, weights: np.ndarray) -> None:
        """`left` is what neither the period's mean nor `of` explains, in units. `weights` are those of the rows."""
        if (slots := self.profiles.shape[1]) == 1:
            return
        cells, first, places, counts = np.unique(batch.series * slots + batch.slots, True, True, True)
        at, weights = np.divmod(cells, slots), weights[first]
        deviations = np.bincount(places, left) / counts + self.sizes[-1] * self.profiles[at]
        self.visits[at] += weights
        self.profiles[at] += weights * rate(self.visits[at], SLOT_RATE) * (deviations - self.profiles[at])
        values, before = np.bincount(places, y) / counts, self.latest[at]
        self.latest[at] = np.where(np.isnan(before), values, before + weights * (values - before))

    def learn_inputs(self, batch: Batch, rates: np.ndarray) -> np.ndarray:
        """Returns each present series' change of level, in units, where a switch has come to rest the other way."""
        means, known = np.empty((len(rates), batch.inputs.shape[1])), np.isfinite(batch.inputs)
        for column, (values, present) in enumerate(zip(batch.inputs.T, known.T, strict=True)):
            share = batch.mean(present)
            means[:, column] = np.where(share > 0, ratio(batch.mean(np.where(present, values, 0)), share), np.nan)
        before = self.usual[batch.present]
        steps = np.nan_to_num(rates[:, None] * (means - before))
        self.usual[batch.present] = np.where(np.isnan(before), means, before + steps)
        return self._switched(((before + steps > AT_REST) * 1 - (before > AT_REST))[:, self.switches])

    def _flips(self, batch: Batch) -> np.ndarray:
        """(rows, switches): 1 where one is on and usually off, and -1 the other way round."""
        return np.nan_to_num(batch.inputs[:, self.switches] - (self.usual[batch.series][:, self.switches] > AT_REST))

    def _switched(self, flips: np.ndarray) -> np.ndarray:
        on = self.sizes[:-1]
        return (flips > 0) @ on + (flips < 0) @ (1 / np.maximum(1 + on, 0.1) - 1 if self.proportional else -on)
