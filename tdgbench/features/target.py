"""The target as a method sees it: the classes that the sources have, or standardised values."""

from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.features.steps import Fitted, Sources, Step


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


def fit_target(sources: Sources, task: Task) -> Fitted:
    y = np.concatenate([domain.y for domain in sources])
    if task.is_classification:
        step = Classes(np.unique(y).astype(np.int64), task.outputs)
        return step, [replace(domain, y=step.present.searchsorted(domain.y).astype(np.int64)) for domain in sources]
    shift, scale = float(y.mean()), float(y.std() if np.ptp(y) else 1.0)
    return Standardised(shift, scale), [
        replace(d, y=((d.y.astype(np.float64) - shift) / scale).astype(np.float32), shift=shift, scale=scale)
        for d in sources
    ]
