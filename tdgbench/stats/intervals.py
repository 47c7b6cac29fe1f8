"""Prediction intervals from a model's errors on earlier periods: split conformal, with errors scaled by the prediction.

See Lei et al., "Distribution-Free Predictive Inference for Regression", JASA 2018, section 5.2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

LEVELS = np.linspace(0, 1, 1001)
MOST_BINS, BIN_ROWS = 8, 100
USUAL_SPREAD = 0.2  # of the errors' size between periods, as a share of it
POOLING = 0.3  # the share of the overall error in a bin's scale


@dataclass(frozen=True, eq=False)
class PastErrors:
    """A summary that holds no row of the table."""

    centres: np.ndarray  # (bins,) predictions
    scales: np.ndarray  # (bins,) the usual size of the error there
    quantiles: np.ndarray  # (LEVELS,) of the errors' sizes, in scales
    rows: np.ndarray  # ()

    @classmethod
    def of(cls, forecasts: Sequence[tuple[np.ndarray, np.ndarray]]) -> Self:
        """From (prediction, y) for each period."""
        predictions, y = (np.concatenate(arrays, dtype=np.float64) for arrays in zip(*forecasts, strict=True))
        sizes = np.abs(y - predictions)
        edges = np.quantile(predictions, np.linspace(0, 1, int(np.clip(len(y) // BIN_ROWS, 1, MOST_BINS)) + 1)[1:-1])
        bins = np.unique(np.searchsorted(edges, predictions), return_inverse=True)[1]
        # One wild label must not set a scale.
        centres, usual = (
            np.bincount(bins, values) / np.bincount(bins)
            for values in (predictions, sizes.clip(max=np.quantile(sizes, 0.99)))
        )
        scales = usual ** (1 - POOLING) * usual.mean() ** POOLING + 1e-3 * (usual.mean() or 1)
        scaled = sizes / np.interp(predictions, centres, scales)
        # The rows of a period err together, so a few periods leave the size of the errors in doubt.
        by_period = np.array(
            [np.quantile(own, 0.8) for own in np.split(scaled, np.cumsum([len(p) for p, _ in forecasts])[:-1])]
        )
        spread = by_period.std(ddof=1) / (by_period.mean() or 1) if len(by_period) > 1 else USUAL_SPREAD
        return cls(
            centres, scales, np.quantile(scaled, LEVELS) * (1 + spread / len(by_period) ** 0.5), np.array(len(y))
        )

    @property
    def highest_level(self) -> float:
        return float(self.rows / (self.rows + 1))

    def margins(self, predictions: np.ndarray, level: float) -> np.ndarray:
        reach = np.interp(level / self.highest_level, LEVELS, self.quantiles)
        return reach * np.interp(predictions, self.centres, self.scales)
