"""Spikes, which are values far above all that a series has had. One may be a typing error, but a run is a new level."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.features.history.batch import Batch

SPIKE_FACTOR = 10  # A spike is more than this many times its series' peak.
CONFIRMING_ROWS = 2  # This many spikes in a row are a jump to a new level.


@dataclass(eq=False)
class Jumps:
    """Tells each series' lone spikes from its jumps."""

    peaks: np.ndarray  # (series,) The greatest absolute value, without a run of spikes that may yet go on.
    run_lengths: np.ndarray  # (series,) How many of the newest rows are spikes.
    pending_peaks: np.ndarray  # (series,) The greatest absolute value, with that run.

    @classmethod
    def blank(cls, series_count: int) -> Self:
        return cls(np.zeros(series_count), np.zeros(series_count), np.zeros(series_count))

    def is_spike(self, batch: Batch, y: np.ndarray) -> np.ndarray:
        """Return which rows are spikes. A series that has only been 0 has none."""
        peaks = self.peaks[batch.series]
        return (np.abs(y) > SPIKE_FACTOR * peaks) & (peaks > 0)

    def learn(self, batch: Batch, y: np.ndarray, is_spike: np.ndarray) -> np.ndarray:
        """Take in one period's rows, in order of time, and return which of them confirm a jump."""
        rows = np.arange(len(y))
        last_ordinary_row = np.full(len(batch.present), -1)
        np.maximum.at(last_ordinary_row, batch.groups[~is_spike], rows[~is_spike])
        is_in_last_run = rows > last_ordinary_row[batch.groups]
        carried_over = np.where(last_ordinary_row < 0, self.run_lengths[batch.present], 0)
        run_lengths = carried_over + np.bincount(batch.groups, is_in_last_run)
        has_jumped = run_lengths >= CONFIRMING_ROWS
        self.run_lengths[batch.present] = np.where(has_jumped, 0, run_lengths)

        np.maximum.at(self.pending_peaks, batch.series, np.abs(y))
        settled = batch.present[self.run_lengths[batch.present] == 0]
        self.peaks[settled] = self.pending_peaks[settled]
        return is_in_last_run & has_jumped[batch.groups]
