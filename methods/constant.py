"""Constant: the sources' class shares, and so their majority class, or their median or mean, as the metric asks.

A yardstick that ignores inputs and time: a method that does not beat it has learned nothing that lasts.
"""

from collections.abc import Sequence

import numpy as np

from tdgbench import Domain, Method, State, Task


class Constant(Method):
    name = "constant"
    label = "Constant"
    group = "yardsticks"
    order = 1
    history = "own"
    input_encoding = "none"

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        y = np.concatenate([domain.y for domain in sources])
        centre = np.median if task.metric == "mae" else np.mean  # the least absolute, or squared, error
        answer = np.bincount(y, minlength=task.outputs) / len(y) if task.is_classification else centre(y)
        self.answer = np.atleast_1d(answer)  # (outputs,)
        self.task = task

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        answers = np.tile(self.answer, (len(x), 1))
        return answers if self.task.is_classification else answers[:, 0]

    def export_state(self) -> State:
        return State({"answer": self.answer.copy()})

    def import_state(self, state: State, task: Task) -> None:
        self.answer = state.arrays["answer"]
        self.task = task
