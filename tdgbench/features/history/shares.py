"""The memory of series of classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history.batch import Batch, rate
from tdgbench.features.history.effects import Effects
from tdgbench.features.history.names import AHEAD, KNOWN, LAST_SEASON, LAST_VALUE, MOST_PERIODS, SMOOTHED

MOST_CLASSES = 8  # that have shares of their own
RATES = {SMOOTHED: 0.4, "long share": 0.05}
POOLED_ROWS = 0.5  # the weight of all series' shares in a new one's


@dataclass(eq=False)
class Shares:
    classes: np.ndarray  # the indices of those that have shares
    seen: np.ndarray  # (series,) periods
    newest: np.ndarray  # (series,) the number of the newest
    by_phase: np.ndarray  # (series, phases + 1): the commonest class when last at each phase, and last at any
    shares: np.ndarray  # (series, rates, classes) moving means
    pooled: np.ndarray  # (classes,) in the newest period
    effects: Effects

    @classmethod
    def blank(cls, series: int, phases: int, effects: Effects, y: np.ndarray) -> Self:
        counts = np.bincount(y)
        # Of two classes, one share tells all.
        classes = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])[int(len(counts) == 2) :]
        shares, pooled = np.zeros((series, len(RATES), len(classes))), np.full(len(classes), 1 / len(counts))
        return cls(
            classes, np.zeros(series), np.zeros(series), np.full((series, phases + 1), np.nan), shares, pooled, effects
        )

    def recall(self, batch: Batch) -> dict[str, np.ndarray]:
        """A class is given as its index."""
        series, seen = batch.series, self.seen[batch.series]
        last, earlier = self.by_phase[series, -1], self.by_phase[series, batch.phase]
        own = self.effects.latest[series, batch.slots]
        columns = {LAST_VALUE: np.where(np.isnan(own), last, own)}
        columns[LAST_SEASON] = np.where(np.isnan(earlier), columns[LAST_VALUE], earlier)
        for kind, name in enumerate(RATES):
            shares = (seen[:, None] * self.shares[series, kind] + POOLED_ROWS * self.pooled) / (seen + POOLED_ROWS)[
                :, None
            ]
            columns |= {f"{name} {index}": share for index, share in zip(self.classes, shares.T, strict=True)}
        return columns | {
            AHEAD: np.where(seen > 0, batch.number - self.newest[series], np.nan),
            KNOWN: seen.clip(max=MOST_PERIODS),
        }

    def learn(self, batch: Batch, y: np.ndarray) -> np.ndarray:
        """Returns the rows that were a surprise, as `Values` does. No class is one."""
        series = batch.present
        self.seen[series] += 1
        self.newest[series] = batch.number
        self.by_phase[series, batch.phase] = self.by_phase[series, -1] = _commonest(batch.series, y)[1]
        if (slots := self.effects.latest.shape[1]) > 1:
            cells, classes = _commonest(batch.series * slots + batch.slots, y)
            self.effects.latest[np.divmod(cells, slots)] = classes
        shares = np.column_stack([batch.mean(y == index) for index in self.classes])
        rates = np.column_stack([rate(self.seen[series], least) for least in RATES.values()])
        self.shares[series] += rates[:, :, None] * (shares[:, None] - self.shares[series])
        self.pooled = (y[:, None] == self.classes).mean(axis=0)
        self.effects.learn_inputs(batch, rates[:, 0])
        return np.zeros(len(y), bool)


def _commonest(groups: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups in order, and each one's commonest class."""
    pairs, counts = np.unique(groups * (size := y.max() + 1) + y, return_counts=True)
    owners, classes = np.divmod(pairs[np.argsort(-counts, kind="stable")], size)
    distinct, first = np.unique(owners, return_index=True)
    return distinct, classes[first]
