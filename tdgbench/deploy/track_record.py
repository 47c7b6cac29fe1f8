"""How a model's method did on the last periods of its table, when it was trained on earlier ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tdgbench.analysis.evaluation import PastScores, row_deviation
from tdgbench.core.data import Dataset
from tdgbench.deploy.intervals import Forecasts, mean_scale
from tdgbench.metrics import METRICS, Metric
from tdgbench.stats.calibration import TILTED, Calibration, Threshold
from tdgbench.store.predictions import blaming_metric


@dataclass(frozen=True)
class TrackRecord:
    """A summary of the tests that holds none of their rows. It is empty for a model that was not tested."""

    metric: str = ""  # that the model is judged by
    scores: tuple[dict[str, tuple[float, ...]], ...] = ()  # by horizon from 1, and by metric: each period's score
    importance: dict[str, float] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=Calibration)
    threshold: Threshold | None = None
    scale: float = 0.0  # of an anchored model: the mean of the tested rows' usual errors
    deviations: tuple[float | None, ...] = ()  # by horizon from 1: how much one row makes the judged score vary

    @classmethod
    def of(
        cls, dataset: Dataset, by_horizon: Sequence[Forecasts], metric: Metric, importance: dict[str, float]
    ) -> Self:
        """Summarise the forecasts. They are scored before calibration, as in a backtest, which it was fitted on."""
        if not by_horizon:
            return cls(metric.name)
        pairs = [[(forecast.prediction, forecast.y) for forecast in forecasts] for forecasts in by_horizon]
        calibration = Calibration()
        threshold = None
        if dataset.task.classes and metric.name != TILTED:
            calibration = Calibration.of(pairs[-1])
        if dataset.positive is not None:
            probabilities = np.concatenate([calibration.apply(prediction) for prediction, _ in pairs[-1]])
            y = np.concatenate([y for _, y in pairs[-1]])
            threshold = Threshold.of(probabilities[:, dataset.positive], y == dataset.positive)
        metrics = [
            scorer.for_positive(dataset.positive)
            for scorer in (METRICS | {metric.name: metric}).values()
            if dataset.task.kind in scorer.tasks
        ]
        scores = tuple({scorer.name: _scores(scorer, periods) for scorer in metrics} for periods in pairs)
        deviations = tuple(row_deviation(metric.for_positive(dataset.positive), periods) for periods in pairs)
        scale = mean_scale(dataset, by_horizon[0])
        return cls(metric.name, scores, importance, calibration, threshold, scale, deviations)

    def at(self, metric: str, ahead: int) -> PastScores:
        """Return what the tests showed at this horizon or, beyond the last one that was tested, at that one."""
        index = min(ahead, len(self.scores)) - 1
        scores = self.scores[index].get(metric, ()) if self.scores else ()
        deviation = self.deviations[index] if self.deviations and metric == self.metric else None
        return PastScores(scores, deviation, self.scale)


def _scores(metric: Metric, periods: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[float, ...]:
    with blaming_metric(metric):
        scores = [metric.score(y.copy(), prediction.copy()) for prediction, y in periods]
    return tuple(score for score in scores if math.isfinite(score))
