"""A base for the methods that answer with what the history's columns already hold."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tdgbench import Domain, Method, State, Task

DOUBT = 0.02  # the probability that a repeated class leaves to the others


class Recalled(Method):
    """It repeats the `column` of history. A series with no history gets the pooled answer."""

    column: ClassVar[str]
    history = "needed"
    input_encoding = "none"

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        counts = np.bincount(sources[-1].y, minlength=task.outputs) + 0.5 if task.is_classification else np.ones(1)
        self.task, self.shares = task, counts / counts.sum()

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        recalled = x[:, self.task.place_of(self.column)].astype(np.float64)
        if not self.task.is_classification:
            return np.nan_to_num(recalled)  # 0 is the pooled value
        repeated = recalled[:, None] == np.arange(self.task.outputs)
        return np.where(repeated.any(axis=1, keepdims=True), (1 - DOUBT) * repeated + DOUBT * self.shares, self.shares)

    def export_state(self) -> State:
        return State({"shares": self.shares.copy()})

    def import_state(self, state: State, task: Task) -> None:
        self.task, self.shares = task, state.arrays["shares"]
