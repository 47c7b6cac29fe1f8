"""The season's shape: how far each place in it lies from the mean of a whole turn, for each series and for all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history.batch import rate, ratio

OWN_RATE, SHARED_RATE = 0.15, 0.2  # a turn
SLOPE_RATE = 0.15


@dataclass(eq=False)
class Seasons:
    latest: np.ndarray  # (series, phases) the newest value at each
    slopes: np.ndarray  # (series, 2): the change a period, from one turn to the next; and how often it was seen
    deviations: np.ndarray  # (series + 1, phases) in units; the last row is that of all series together
    visits: np.ndarray  # (series + 1, phases) the deviations seen

    @classmethod
    def blank(cls, series: int, phases: int) -> Self:
        latest = np.full((series, phases), np.nan, np.float32)
        return cls(latest, np.zeros((series, 2)), *np.zeros((2, series + 1, phases), np.float32))

    def at(self, series: np.ndarray, phase: int) -> np.ndarray:
        """(series, 2): the own deviation and the shared one, which also stands in for an own one that is not known."""
        rows = np.append(series, -1)
        deviations, seen = self.deviations[rows], self.visits[rows] > 0
        centred = (deviations[:, phase] - ratio(deviations.sum(axis=1), seen.sum(axis=1))) * seen[:, phase]
        return np.column_stack(
            [np.where(seen[:-1, phase], centred[:-1], centred[-1]), np.full(len(series), centred[-1])]
        )

    def learn(self, series: np.ndarray, phase: int, values: np.ndarray, unit: float | None) -> np.ndarray:
        """Returns the series whose season is known from now on. With no `unit`, a deviation is a share of the mean.

        One turn cannot tell a trend from a season, so a series has none before it has been at one phase twice.
        """
        phases, before = self.latest.shape[1], self.latest[series, phase]
        self.latest[series, phase] = values
        again = series[np.isfinite(before)]
        self.slopes[again, 1] += 1
        changes = (values - before)[np.isfinite(before)] / phases - self.slopes[again, 0]
        self.slopes[again, 0] += rate(self.slopes[again, 1], SLOPE_RATE) * changes
        if phases == 1 or not len(series := series[self.slopes[series, 1] > 0]):
            return series[:0]
        starting, ages = series[~self.visits[series].any(axis=1)], (phase - np.arange(phases)) % phases
        turn = self.latest[series] + self.slopes[series, :1] * (ages - (phases - 1) / 2)  # as if all at its middle
        means = np.nanmean(turn, axis=1)
        units = np.nanmean(np.abs(self.latest[series]), axis=1) if unit is None else np.full(len(series), unit)
        found = np.where(np.isnan(turn), np.nan, ratio(turn - means[:, None], units[:, None]))
        found = found.clip(-1, phases - 1) if unit is None else found
        weights = np.isfinite(found) * np.sqrt(units)[:, None]
        shared = np.where(weights.any(axis=0), ratio(np.nansum(found * weights, axis=0), weights.sum(axis=0)), np.nan)
        self._update(series, phase, found, OWN_RATE)
        self._update(np.array([-1]), phase, shared[None], SHARED_RATE)
        return starting

    def _update(self, rows: np.ndarray, phase: int, found: np.ndarray, least_rate: float) -> None:
        """The first whole turn gives every phase its deviation; after that, each period gives its own."""
        first = ~self.visits[rows].any(axis=1)
        self.deviations[rows[first]], self.visits[rows[first]] = np.nan_to_num(found[first]), np.isfinite(found[first])
        later = ~first & np.isfinite(found[:, phase])
        at = rows[later], phase
        self.visits[at] += 1
        self.deviations[at] += rate(self.visits[at], least_rate) * (found[later, phase] - self.deviations[at])
