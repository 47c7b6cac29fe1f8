"""Values far above all that a series has had. One may be a typing error; several in a row are a new level."""

from dataclasses import dataclass

import numpy as np

from tdgbench.features.history.batch import Batch

JUMP = 10  # times the series' peak
CONFIRMING_ROWS = 2


@dataclass(eq=False)
class Jumps:
    peaks: np.ndarray  # (series,) the greatest size, less those of a run that is still open
    runs: np.ndarray  # (series,) how many of the newest rows are sudden
    pending: np.ndarray  # (series,) the greatest size, with them

    def sudden(self, batch: Batch, y: np.ndarray) -> np.ndarray:
        return (np.abs(y) > JUMP * self.peaks[batch.series]) & (self.peaks[batch.series] > 0)

    def learn(self, batch: Batch, y: np.ndarray, sudden: np.ndarray) -> np.ndarray:
        """Returns which rows, given in order of time, end a run that is long enough to be believed."""
        rows, last_calm = np.arange(len(y)), np.full(len(batch.present), -1)
        np.maximum.at(last_calm, batch.places[~sudden], rows[~sudden])
        trailing = rows > last_calm[batch.places]
        runs = np.where(last_calm < 0, self.runs[batch.present], 0) + np.bincount(batch.places, trailing)
        believed = trailing & (runs >= CONFIRMING_ROWS)[batch.places]
        self.runs[batch.present] = np.where(runs < CONFIRMING_ROWS, runs, 0)
        np.maximum.at(self.pending, batch.series, np.abs(y))
        closed = batch.present[self.runs[batch.present] == 0]
        self.peaks[closed] = self.pending[closed]
        return believed
