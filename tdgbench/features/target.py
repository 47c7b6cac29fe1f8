"""The target as a method sees it, as the sources' classes or as standardised values; and a prediction's limits."""

from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.features.steps import Fitted, Sources, Step

FEWEST_AT_CAP, NEIGHBOURS = 4, 10  # a cap has this many times the rows of a usual one among the values next below it


@dataclass(frozen=True, eq=False)
class Classes(Step):
    present: np.ndarray  # the data set's indices of those that occur in the sources
    count: int  # of the data set's

    def task(self, task: Task) -> Task:
        return replace(task, classes=tuple(task.classes[index] for index in self.present))

    def restored(self, prediction: np.ndarray, rows: Domain) -> np.ndarray:
        probabilities = np.zeros((len(prediction), self.count), np.result_type(prediction, np.float32))
        probabilities[:, self.present] = prediction
        return probabilities


@dataclass(frozen=True, eq=False)
class Standardised(Step):
    mean: float
    deviation: float

    def restored(self, prediction: np.ndarray, rows: Domain) -> np.ndarray:
        return prediction.astype(np.float64) * self.deviation + self.mean


@dataclass(frozen=True, eq=False)
class Limits(Step):
    low: float
    high: float

    def restored(self, prediction: np.ndarray, rows: Domain) -> np.ndarray:
        return prediction.clip(self.low, self.high)


def fit_classes(sources: Sources, task: Task) -> Fitted:
    step = Classes(np.unique(np.concatenate([domain.y for domain in sources])).astype(np.int64), task.outputs)
    return step, [replace(domain, y=step.present.searchsorted(domain.y).astype(np.int64)) for domain in sources]


def fit_limits(sources: Sources, task: Task) -> Fitted:
    """Nothing below 0 for a target that never was, and nothing above a cap: a greatest value at which rows pile up."""
    y = np.concatenate([domain.y for domain in sources])
    values, counts = np.unique(y, return_counts=True)
    reached = [domain.y == values[-1] for domain in sources if (domain.y == values[-1]).any()]
    piled = counts[-1] >= FEWEST_AT_CAP * np.median(counts[-1 - NEIGHBOURS : -1]) if len(values) > 1 else False
    # The newest of a staircase of values, such as a price list's, is no cap.
    capped = piled and (len(reached) > 1 or not reached[0].all())
    return Limits(0.0 if values[0] >= 0 else -np.inf, float(values[-1]) if capped else np.inf), sources


def fit_standardised(sources: Sources, task: Task) -> Fitted:
    y = np.concatenate([domain.y for domain in sources])
    shift, scale = float(y.mean()), float(y.std() if np.ptp(y) else 1.0)
    return Standardised(shift, scale), [
        replace(d, y=((d.y.astype(np.float64) - shift) / scale).astype(np.float32), shift=shift, scale=scale)
        for d in sources
    ]
