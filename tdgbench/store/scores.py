"""The scores that a record carries, so that tables need not open its predictions, nor a repository keep them."""

import dataclasses
import math
from collections.abc import Iterable

import numpy as np

from tdgbench.metrics import Metric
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
