"""The scores that a record carries, so that tables need not open its predictions, nor a repository keep them."""

import dataclasses
import math
from collections.abc import Iterable

import numpy as np

from tdgbench.metrics import METRICS, Metric
from tdgbench.store.records import Record

BLOCK_DIGITS = 5


def with_scores(record: Record, metrics: Iterable[Metric], y: np.ndarray, prediction: np.ndarray) -> Record:
    """The record with the score and the blocks of each of `metrics` that applies to its task."""
    scores, blocks = dict(record.scores), dict(record.blocks)
    for metric in (metric for metric in metrics if record.kind in metric.tasks):
        score, by_block = metric.score(y, prediction), metric.by_block(y, prediction)
        scores[metric.name] = score if math.isfinite(score) else None
        if np.isfinite(by_block).all():
            blocks[metric.name] = [float(f"{value:.{BLOCK_DIGITS}g}") for value in by_block]
    return dataclasses.replace(record, rows=len(y), scores=scores, blocks=blocks)


def scores_from_losses(record: Record, losses: np.ndarray | None) -> Record:
    """Format 1 kept each row's loss and not its prediction. Absolute errors also give the root mean square."""
    if losses is not None and len(losses):
        errors = losses.astype(np.float64)
        metrics = [Metric(record.metric, lambda y, prediction: prediction), METRICS["rmse"]]
        record = with_scores(record, metrics, np.zeros(len(errors)), errors)
    return dataclasses.replace(record, scores=record.scores | {record.metric: record.value})
