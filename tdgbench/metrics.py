"""Metrics: named ways to score one period's predictions. They are applied after a run, and train nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from tdgbench.core.data import KINDS, Kind, require_plain_name
from tdgbench.errors import TdgError, unknown

Direction = Literal["lower", "higher", "zero"]
MOST_BLOCKS = 20
TARGET_UNIT = "target"


@dataclass(frozen=True)
class Metric:
    """A metric. One that stands at the top level of a plug-in can be chosen by its name.

    >>> worst = tdgbench.Metric("worst_error", lambda y, prediction: abs(prediction - y).max(), "regression")
    >>> worst.score(np.array([1.0, 2.0]), np.array([1.5, 5.0]))
    3.0

    Args:
        function: Takes the labels (values, or class indices) and the predictions (values, or a row of probabilities
            each). Returns the score, or a number for each row whose mean is the score; NaN where it is undefined.
        tasks: "classification", "regression" or both.
        direction: Which scores are better: "lower", "higher", or those nearer to "zero".
        unit: Such as "%", or "target" for the unit of a regression's target.
        label: The spelling in tables, if not the name.
        perfect: The best possible score, from which error ratios are measured; 0 unless higher is better.
    """

    name: str
    function: Callable[[np.ndarray, np.ndarray], Any]
    tasks: Kind | tuple[Kind, ...] = KINDS
    direction: Direction = "lower"
    unit: str = ""
    label: str = ""
    perfect: float | None = None

    def __post_init__(self) -> None:
        require_plain_name("metric", self.name)
        object.__setattr__(self, "tasks", (self.tasks,) if isinstance(self.tasks, str) else tuple(self.tasks))
        for kind in self.tasks:
            if kind not in KINDS:
                raise unknown(f"task of the metric {self.name}", kind, KINDS)
        if self.direction not in get_args(Direction):
            raise unknown(f"direction of the metric {self.name}", self.direction, get_args(Direction))

    def score(self, y: np.ndarray, prediction: np.ndarray) -> float:
        return float(self._values(y, prediction).mean())

    def by_block(self, y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        """A value for each of `blocks_of` the rows. Their mean, weighted by rows, is the score.

        A score that is no mean over rows gives its jackknife pseudo-values, which vary as the blocks' means would.
        """
        values, block = self._values(y, prediction), blocks_of(len(y))
        sizes = np.bincount(block)
        if values.ndim:
            return np.bincount(block, values) / sizes
        if len(sizes) == 1:
            return values[None]
        without = np.array([self.score(y[block != b], prediction[block != b]) for b in range(len(sizes))])
        pseudo = (len(y) * values - (len(y) - sizes) * without) / sizes
        return pseudo - np.average(pseudo, weights=sizes) + values

    def for_positive(self, positive: int | None) -> "Metric":
        """With the first of two classes as the positive one, if it is. Of the built-in metrics, one depends on that."""
        if positive != 0 or self is not METRICS["average_precision"]:
            return self
        return replace(self, function=lambda y, p: self.function(*((1 - y, p[:, ::-1]) if p.shape[1] == 2 else (y, p))))

    def sign(self, score: float) -> int:
        """The factor that turns this score, and those near it, into losses, of which less is better."""
        return -1 if self.direction == "higher" or (self.direction == "zero" and score < 0) else 1

    @property
    def perfect_score(self) -> float | None:
        return 0.0 if self.perfect is None and self.direction != "higher" else self.perfect

    def loss(self, score: float) -> float:
        return self.sign(score) * score

    def _values(self, y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        values = np.asarray(self.function(y, prediction), np.float64)
        if values.shape not in ((), y.shape):
            raise TdgError(f"it returned the shape {values.shape}; expected one number, or one for each row")
        return values


def blocks_of(rows: int) -> np.ndarray:
    """Each row's block. Neighbouring rows err together, so comparisons take blocks of them as their unit."""
    return ((np.arange(rows) + 0.5) * min(MOST_BLOCKS, math.isqrt(rows)) / rows).astype(np.int64)


def _wrong_pct(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return 100.0 * (probabilities.argmax(axis=1) != y)


def _balanced_error_pct(y: np.ndarray, probabilities: np.ndarray) -> float:
    counts = np.bincount(y)
    return float(np.mean(np.bincount(y, _wrong_pct(y, probabilities))[counts > 0] / counts[counts > 0]))


def _log_loss(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return -np.log(probabilities[np.arange(len(y)), y].astype(np.float64).clip(np.finfo(np.float64).eps, 1))


def _brier(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """With two classes, the square of one probability's error; with more, the sum over the classes."""
    classes = probabilities.shape[1]
    squares = np.square(probabilities.astype(np.float64) - (y[:, None] == np.arange(classes))).sum(axis=1)
    return squares / 2 if classes == 2 else squares


def _one_against_rest(area: Callable[[np.ndarray, np.ndarray], float]) -> Callable[[np.ndarray, np.ndarray], float]:
    """`area` takes the sorted scores of the positive and the negative rows. Of two classes, the second is positive."""

    def mean_area(y: np.ndarray, probabilities: np.ndarray) -> float:
        if len(present := np.flatnonzero(np.bincount(y))) < 2:
            return math.nan
        columns = {k: probabilities[:, k] for k in ([1] if probabilities.shape[1] == 2 else present)}
        return float(np.mean([area(np.sort(p[y == k]), np.sort(p[y != k])) for k, p in columns.items()]))

    return mean_area


def _auc(positive: np.ndarray, negative: np.ndarray) -> float:
    """The share of pairs in the right order. A tie counts half."""
    below = negative.searchsorted(positive, "left") + negative.searchsorted(positive, "right")
    return float(below.mean() / (2 * len(negative)))


def _average_precision(positive: np.ndarray, negative: np.ndarray) -> float:
    """The mean, over the positive rows, of the precision with that row's score as the threshold."""
    hits, misses = (len(scores) - scores.searchsorted(positive) for scores in (positive, negative))
    return float(np.mean(hits / (hits + misses)))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("error_pct", _wrong_pct, "classification", unit="%", label="error"),
        Metric("balanced_error_pct", _balanced_error_pct, "classification", unit="%", label="balanced error"),
        Metric("log_loss", _log_loss, "classification", label="log loss"),
        Metric("brier", _brier, "classification", label="Brier score"),
        Metric("auc", _one_against_rest(_auc), "classification", "higher", label="AUC", perfect=1),
        Metric(
            "average_precision",
            _one_against_rest(_average_precision),
            "classification",
            "higher",
            label="avg. precision",
            perfect=1,
        ),
        Metric("mae", lambda y, p: np.abs(p - y), "regression", unit=TARGET_UNIT, label="MAE"),
        Metric("rmse", lambda y, p: np.sqrt(np.square(p - y).mean()), "regression", unit=TARGET_UNIT, label="RMSE"),
        Metric("bias", lambda y, p: p - y, "regression", "zero", TARGET_UNIT, "bias"),
    )
}
