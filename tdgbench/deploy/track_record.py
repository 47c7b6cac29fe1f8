"""How a model's method did on the last periods of its table, when it was trained on earlier ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tdgbench.core.data import Dataset
from tdgbench.deploy.intervals import Forecasts
from tdgbench.metrics import METRICS, Metric
from tdgbench.stats.calibration import TILTED, Calibration, Threshold
from tdgbench.store.predictions import blaming_metric


@dataclass(frozen=True)
class TrackRecord:
    metric: str = ""  # that the model is judged by
    scores: tuple[dict[str, tuple[float, ...]], ...] = ()  # by horizon from 1, and by metric: each period's
    importance: dict[str, float] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=Calibration)
    threshold: Threshold | None = None
    scale: float = 0.0  # of an anchored model: the mean of those rows' usual errors

    @classmethod
    def of(
        cls, dataset: Dataset, by_horizon: Sequence[Forecasts], metric: Metric, importance: dict[str, float]
    ) -> Self:
        pairs, calibration, threshold = [[(p, y) for p, y, _ in own] for own in by_horizon], Calibration(), None
        if dataset.task.classes and pairs:
            calibration = Calibration() if metric.name == TILTED else Calibration.of(pairs[-1])
            pairs = [[(calibration.apply(p), y) for p, y in own] for own in pairs]
            if (positive := dataset.positive) is not None:
                probabilities, y = map(np.concatenate, zip(*pairs[-1], strict=True))
                threshold = Threshold.of(probabilities[:, positive], y == positive)
        metrics = [own for own in (METRICS | {metric.name: metric}).values() if dataset.task.kind in own.tasks]
        scores = tuple(
            {own.name: _scores(own.for_positive(dataset.positive), each) for own in metrics} for each in pairs
        )
        scale = float(np.mean([np.mean(past.scales) for past in by_horizon[0]])) if by_horizon else 0.0
        return cls(metric.name, scores, importance, calibration, threshold, scale if math.isfinite(scale) else 0.0)

    def at(self, metric: str, ahead: int) -> tuple[float, ...]:
        """Beyond the last measured horizon, that one's."""
        return self.scores[min(ahead, len(self.scores)) - 1].get(metric, ()) if self.scores else ()


def _scores(metric: Metric, pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[float, ...]:
    with blaming_metric(metric):
        return tuple(filter(math.isfinite, (metric.score(y.copy(), p.copy()) for p, y in pairs)))
