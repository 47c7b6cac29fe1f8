"""From the vectors of text and images to columns of x.

A network reads an encoder's vectors as they are. Trees are poor on those, and neither can take thousands of words. So
they get scores: what a linear model makes of the row. The sources' scores come from models that did not see their
period, or a method would learn to trust them too much.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain, Task
from tdgbench.core.linear_model import LinearModel, log_probabilities
from tdgbench.core.seeding import one_thread
from tdgbench.features.steps import Fitted, Sources, Step, by_source, flat

FOLDS = 4
PENALTY = {"classification": 0.3, "regression": 2.0}
LEAST_LOG = -12.0  # of a probability


@dataclass(frozen=True, eq=False)
class Centred(Step):
    """An encoder's vectors lie around 0, at a mean squared distance of 1, as rows of words do. An empty cell is 0."""

    centres: dict[str, np.ndarray]  # by column
    spreads: dict[str, float]

    def apply(self, rows: Domain) -> Domain:
        centred = {n: np.nan_to_num((rows.vectors[n] - self.centres[n]) / self.spreads[n]) for n in self.centres}
        return replace(rows, vectors={**rows.vectors, **centred})


def fit_centred(sources: Sources, task: Task) -> Fitted:
    centres, spreads = {}, {}
    for name, first in sources[0].vectors.items():
        filled = np.concatenate([own[~np.isnan(own[:, 0])] for own in (domain.vectors[name] for domain in sources)])
        centres[name] = filled.mean(axis=0) if len(filled) else np.zeros(first.shape[1], np.float32)
        varies = len(filled) and np.ptp(filled, axis=0).any()
        spreads[name] = float(np.sqrt(filled.var(axis=0).sum())) if varies else np.inf
    return Centred(centres, spreads).on(sources) if centres else (None, sources)


@dataclass(frozen=True, eq=False)
class Scores(Step):
    """Of classes: their log probabilities, or the log odds of the second of two. Of a value: its forecast."""

    names: tuple[str, ...]  # of the vectors that it reads
    model: LinearModel

    def task(self, task: Task) -> Task:
        of = [f" of {label}" for label in task.classes[-len(self.model.intercept) :]] or [""]
        scores = (Column(f"{' and '.join(self.names)}: score{own}", role="score") for own in of)
        return task.with_columns([*task.columns, *scores])

    def apply(self, rows: Domain) -> Domain:
        return _with_scores(rows, self.model.scores([rows.vectors[name] for name in self.names]))


def fit_scores(sources: Sources, task: Task, names: Sequence[str]) -> Fitted:
    blocks = [LinearModel.stacked([domain.vectors[name] for domain in sources]) for name in names]
    y = np.concatenate([domain.y for domain in sources])
    folds, options = _folds(sources), (len(task.classes), PENALTY[task.kind], None, 1.0)
    with one_thread():
        model = LinearModel.fitted(blocks, y, *options)
        scores = np.tile(model.intercept, (len(y), 1)).astype(np.float64)
        for held in (folds == fold for fold in np.unique(folds) if folds.any()):
            # With an intercept of its own, a fold's scores would be lowest for the classes that it has most of.
            other = replace(
                LinearModel.fitted([b[~held] for b in blocks], y[~held], *options), intercept=model.intercept
            )
            scores[held] = other.scores([block[held] for block in blocks])
    return Scores(tuple(names), model), list(map(_with_scores, sources, by_source(scores, sources)))


def _folds(sources: Sources) -> np.ndarray:
    """Periods are dealt out in turn, since rows that are near in time are often near copies. A large one is cut up."""
    periods = np.repeat(np.arange(len(sources)), [len(domain.y) for domain in sources])
    large = np.bincount(periods)[periods] > len(periods) / FOLDS
    parts = large * (FOLDS * np.arange(len(periods)) // len(periods))
    return np.unique(FOLDS * periods + parts, return_inverse=True)[1] % FOLDS


def _with_scores(rows: Domain, scores: np.ndarray) -> Domain:
    scores = log_probabilities(scores).clip(LEAST_LOG) if scores.shape[1] > 1 else scores
    return replace(rows, x=np.column_stack([flat(rows), scores]))


@dataclass(frozen=True, eq=False)
class Embeddings(Step):
    """For networks: the encoders' vectors move into x, with a mean variance of 1. Nothing stays outside it."""

    widths: dict[str, int]  # by column

    def task(self, task: Task) -> Task:
        added = (Column(f"{name}: {n + 1}", role="embedding") for name, own in self.widths.items() for n in range(own))
        return task.with_columns([*task.columns, *added])

    def apply(self, rows: Domain) -> Domain:
        added = [rows.vectors[name] * width**0.5 for name, width in self.widths.items()]
        return replace(rows, x=np.hstack([flat(rows), *added], dtype=np.float32), vectors={})


def fit_embeddings(sources: Sources, task: Task) -> Fitted:
    dense = {name: own.shape[1] for name, own in sources[0].vectors.items() if isinstance(own, np.ndarray)}
    return Embeddings(dense).on(sources)
