"""Smoothing: exponential smoothing of each series, with its season and drift.

The history step does the smoothing, since every method gets its forecast as a starting point. This one adds nothing.
"""

import numpy as np

from tdgbench import SMOOTHED

from ._recalled import Recalled


class Smoothing(Recalled):
    name = "smoothing"
    label = "Smoothing"
    group = "forecasters"
    order = 7

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        if not self.task.is_classification:
            return np.zeros(len(x)) if self.task.is_anchored else x[:, self.task.place_of(SMOOTHED)]
        places = {column.name: place for place, column in enumerate(self.task.columns) if column.role == "history"}
        shares, others = np.zeros((len(x), self.task.outputs)), self.shares.copy()
        for index in range(self.task.outputs):
            if (place := places.get(f"{SMOOTHED} {index}")) is not None:
                shares[:, index], others[index] = x[:, place].clip(0, 1), 0
        if others.any():  # the classes with no column of their own divide what is left
            shares += (1 - shares.sum(axis=1, keepdims=True)).clip(0) * others / others.sum()
        return (shares + 1e-6) / (shares + 1e-6).sum(axis=1, keepdims=True)
