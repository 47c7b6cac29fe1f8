"""Does the relation between inputs and target repeat? Found as YIN finds a pitch (de Cheveigné and Kawahara, 2002)."""

import numpy as np
from scipy import linalg, sparse

from tdgbench import Task

from .._pooled import Pooled
from .scales import Columns

FEWEST_PERIODS = 6
DIP = 0.5  # periods one cycle apart must differ by less than this share of what nearer ones do on average
RIDGE = 0.05
MOST_COLUMNS = 2000


def cycle_length(rows: Pooled, columns: Columns, task: Task) -> float:
    """In periods, or 0 for none."""
    if len(np.unique(rows.periods)) < FEWEST_PERIODS or rows.x.shape[1] > MOST_COLUMNS:
        return 0.0
    periods, signatures = _signatures(rows.thinned(), columns, task)
    lags = np.arange(1, len(periods) - max(3, len(periods) // 3) + 1)
    differences = np.array([np.square(signatures[lag:] - signatures[:-lag]).sum(axis=1).mean() for lag in lags])
    relative = differences * lags / (differences.cumsum() + 1e-12)
    dips = (relative < DIP) & (relative <= np.append(relative[1:], np.inf)) & (lags > 1) & (differences.cumsum() > 1e-9)
    if not dips.any():
        return 0.0
    # Taking the trend out of a short series shifts the dip, so a wave fitted with the trend settles its place.
    near = [lag for lag in lags[dips][0] + np.array([0, -1, 1]) if lag > 1]
    lengths = [float(np.median(periods[lag:] - periods[:-lag])) for lag in near]
    return min(lengths, key=lambda length: np.square(_residuals(signatures, periods, length)).sum())


def repeats_after(length: float, phases: int, rows: Pooled, columns: Columns, task: Task) -> bool:
    """Whether periods that lie a season of `phases` periods apart are clearly more alike than others."""
    if len(np.unique(rows.periods)) < FEWEST_PERIODS or rows.x.shape[1] > MOST_COLUMNS:
        return False
    periods, signatures = _signatures(rows.thinned(), columns, task)
    later = np.searchsorted(periods, periods + length * (1 - 0.5 / phases)).clip(max=len(periods) - 1)
    paired = np.abs(periods[later] - periods - length) < 0.5 * length / phases
    differences = np.square(signatures[later] - signatures)[paired].sum(axis=1)
    return bool(paired.sum() >= 3 and differences.mean() < DIP * 2 * signatures.var(axis=0).sum())


def waves(periods: np.ndarray, length: float) -> np.ndarray:
    """(rows, 2) points on the cycle's circle, or (rows, 0)."""
    if not length:
        return np.empty((len(periods), 0))
    angle = 2 * np.pi * periods / length
    return np.column_stack([np.cos(angle), np.sin(angle)])


def _signatures(rows: Pooled, columns: Columns, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """For each period, the step from the pooled linear model to its own, in units of error and less any trend."""
    matrix = sparse.hstack([np.ones((len(rows), 1)), columns.matrix(rows.x)], format="csr")
    y = np.eye(task.outputs)[rows.y] if task.is_classification else rows.y[:, None]
    y = y - y.mean(axis=0)
    root = linalg.cholesky((matrix.T @ matrix).toarray() / len(rows) + RIDGE * np.eye(matrix.shape[1]), lower=True)
    residuals = y - matrix @ linalg.cho_solve((root, True), matrix.T @ y / len(rows))
    periods, starts, sizes = np.unique(rows.periods, return_index=True, return_counts=True)
    pulls = [matrix[a : a + n].T @ residuals[a : a + n] / n for a, n in zip(starts, sizes, strict=True)]
    signatures = np.array([linalg.solve_triangular(root, pull, lower=True).ravel() for pull in pulls])
    return periods, _residuals(signatures, periods, 0)


def _residuals(series: np.ndarray, periods: np.ndarray, length: float) -> np.ndarray:
    """Less a straight line, and a wave of this length if it has one."""
    curves = np.column_stack([np.vander(periods, 2), waves(periods, length)])
    return series - curves @ np.linalg.lstsq(curves, series, rcond=1e-9)[0]
