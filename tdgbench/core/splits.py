"""Protocols, splits and scores."""

from dataclasses import dataclass

import numpy as np

from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.core.preprocessing import Preprocessing, fit_preprocessing
from tdgbench.errors import unknown
from tdgbench.storage import digest

PROTOCOLS = ("paper", "validation", "rolling")


def targets_of(protocol: str, domain_count: int, folds: int = 3) -> list[int]:
    """The indices of the domains that a protocol tests on. Each is predicted from all domains before it."""
    last = domain_count - 1
    if protocol == "paper":
        return [last]
    if protocol == "validation":
        return [last - 1] if last > 1 else []
    if protocol == "rolling":  # a fold needs two sources to show any change
        return list(range(max(2, domain_count - folds), domain_count))
    raise unknown("protocol", protocol, PROTOCOLS)


@dataclass(frozen=True, eq=False)
class Problem:
    """What a worker process receives of a split. The target's labels are not in it."""

    sources: tuple[Domain, ...]
    task: Task
    target_x: np.ndarray
    target_time: float


@dataclass(frozen=True, eq=False)
class Split:
    problem: Problem
    preprocessing: Preprocessing
    target_y: np.ndarray
    checksum: str  # of all the data set's rows, in single precision so that machines agree on generated data

    def losses(self, prediction: np.ndarray) -> np.ndarray:
        """Each target row's loss, whose mean is the score: 0 or 100 for classes, else the absolute error."""
        answers = self.preprocessing.answers(prediction)
        if self.problem.task.is_classification:
            return 100.0 * (answers != self.target_y)
        return np.abs(answers - self.target_y)

    def labelled_rows(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For pictures of classes: each domain's scaled inputs, and its labels as the data set numbers them."""
        sources = [(domain.x, self.preprocessing.classes[domain.y]) for domain in self.problem.sources]
        return [*sources, (self.problem.target_x, self.target_y)]


def make_split(dataset: Dataset, target: int) -> Split:
    past, future = dataset.domains[:target], dataset.domains[target]
    preprocessing = fit_preprocessing(dataset, past)
    sources = tuple(preprocessing.source(domain) for domain in past)
    problem = Problem(sources, preprocessing.task(dataset.task), preprocessing.inputs(future.x), float(future.time))
    checksum = digest([digest(d.x.astype(np.float32), d.y.astype(np.float32), float(d.time)) for d in dataset.domains])
    return Split(problem, preprocessing, future.y, checksum)
