"""Prediction intervals from a model's errors on earlier periods: split conformal, with errors scaled by the prediction.

See Lei et al., "Distribution-Free Predictive Inference for Regression", JASA 2018, section 5.2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tdgbench.stats.recommendation import standard_error

LEVELS = np.linspace(0, 1, 1001)
MOST_BINS = 8
BIN_ROWS = 100
POOLING = 0.3  # the weight of the overall error in a bin's scale


@dataclass(frozen=True, eq=False)
class PastErrors:
    """A summary of the errors at one horizon, which holds no row of the table."""

    centres: np.ndarray  # (bins,) the mean prediction in each bin
    scales: np.ndarray  # (bins,) the usual size of the error there
    quantiles: np.ndarray  # (LEVELS,) of the errors' sizes, each divided by its scale
    rows: np.ndarray  # () how many errors were measured

    @classmethod
    def of(cls, forecasts: Sequence[tuple[np.ndarray, np.ndarray]]) -> Self:
        """Summarise `forecasts`, which has (prediction, y) for each period."""
        predictions = np.concatenate([prediction for prediction, _ in forecasts], dtype=np.float64)
        y = np.concatenate([labels for _, labels in forecasts], dtype=np.float64)
        sizes = np.abs(y - predictions)
        centres, scales = _usual_sizes(predictions, sizes)
        scaled_sizes = sizes / np.interp(predictions, centres, scales)
        period_ends = np.cumsum([len(labels) for _, labels in forecasts])
        widening = _widening(np.split(scaled_sizes, period_ends[:-1]))
        return cls(centres, scales, np.quantile(scaled_sizes, LEVELS) * widening, np.array(len(y)))

    @property
    def highest_level(self) -> float:
        """The greatest coverage that this many errors can vouch for."""
        return float(self.rows / (self.rows + 1))

    def margins(self, predictions: np.ndarray, level: float) -> np.ndarray:
        """Return half the width of each prediction's interval, which should hold the share `level` of the labels."""
        quantile = np.interp(level / self.highest_level, LEVELS, self.quantiles)
        return quantile * np.interp(predictions, self.centres, self.scales)


def _usual_sizes(predictions: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Put the rows in bins by prediction, and return each bin's mean prediction and usual size of error."""
    count = int(np.clip(len(predictions) // BIN_ROWS, 1, MOST_BINS))
    edges = np.quantile(predictions, np.linspace(0, 1, count + 1)[1:-1])
    _, bins = np.unique(np.searchsorted(edges, predictions), return_inverse=True)
    rows = np.bincount(bins)
    centres = np.bincount(bins, predictions) / rows

    # One wild label must not set a scale.
    tamed_sizes = sizes.clip(max=np.quantile(sizes, 0.99))
    means = np.bincount(bins, tamed_sizes) / rows
    overall = means.mean()
    least_scale = 1e-3 * (overall or 1)
    return centres, means ** (1 - POOLING) * overall**POOLING + least_scale


def _widening(sizes_by_period: Sequence[np.ndarray]) -> float:
    """Return the factor that adds one standard error, between periods, to the size of the errors.

    The rows of a period err together, so a few periods leave that size in doubt however many rows they have.
    """
    typical_sizes = np.array([np.quantile(sizes, 0.8) for sizes in sizes_by_period])
    return 1 + standard_error(typical_sizes) / (typical_sizes.mean() or 1)
