"""The experts' weights: a mean over all mixtures, each counting by its out-of-time loss (exponential weighting).

Losses count by their logarithm, so an expert with half the error is far ahead whatever the unit. The more the periods
disagree about the mixtures, and the fewer they are, the nearer the weights stay to the plain mean.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from tdgbench import Domain, Task

PARTS = 8  # a mixture's weights are whole numbers of these
BOLDNESS = 3.5
PRIOR_SPREAD = 0.3  # of a log loss between periods, before any is seen
PRIOR_PULL = 2.0  # on the squared distance from the plain mean


@dataclass(frozen=True, eq=False)
class Trial:
    """One source, predicted from those before it."""

    answers: np.ndarray  # (experts, rows) values, or (experts, rows, classes) probabilities
    y: np.ndarray
    sizes: np.ndarray | float = 1.0  # of each row's error, where y is in its series' usual errors

    @classmethod
    def of(cls, answers: np.ndarray, rows: Domain) -> "Trial":
        return cls(answers, rows.y, rows.scale / np.mean(rows.scale))

    def losses(self, mixtures: np.ndarray, task: Task) -> np.ndarray:
        """For each of the (mixtures, experts) weights: the metric, or the Brier score for one that counts or ranks."""
        if task.metric == "mae":
            return np.array([np.abs((mixture @ self.answers - self.y) * self.sizes).mean() for mixture in mixtures])
        if task.metric == "log_loss":
            return -np.log((mixtures @ self.answers[:, np.arange(len(self.y)), self.y]).clip(1e-15)).mean(axis=1)
        truth = np.eye(task.outputs)[self.y] if task.is_classification else self.y
        errors = ((self.answers - truth) * self.sizes).reshape(len(self.answers), -1)
        squares = np.einsum("me,ef,mf->m", mixtures, errors @ errors.T, mixtures).clip(0) / len(self.y)
        return squares if task.is_classification else np.sqrt(squares)


def trust(trials: Sequence[Trial], experts: int, task: Task, caution: float) -> np.ndarray:
    if not trials:
        return np.full(experts, 1 / experts)
    mixtures = np.array([w for w in itertools.product(range(PARTS + 1), repeat=experts) if sum(w) == PARTS]) / PARTS
    logs = np.log(np.array([trial.losses(mixtures, task) for trial in trials]).clip(0) + 1e-6)  # (trials, mixtures)
    logs -= logs.mean(axis=1, keepdims=True)
    spread = np.sqrt(logs.var(axis=0).mean() + PRIOR_SPREAD**2 / len(trials))
    prior = PRIOR_PULL * np.square(mixtures - 1 / experts).sum(axis=1)
    return softmax(-BOLDNESS / caution * logs.sum(axis=0) / spread - prior) @ mixtures
