"""A plug-in with two methods and a data set.

tdgbench check-method trend --plugin examples/own_method.py
tdgbench tune --plugin examples/own_method.py --methods own --datasets moons,warming --out mine
tdgbench run --plugin examples/own_method.py --methods own --datasets moons,warming --out mine --with-reference
tdgbench check --plugin examples/own_method.py --against mine
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import tdgbench
from tdgbench import Domain, State, Task


@dataclass(frozen=True)
class TrendConfig(tdgbench.Config):
    window: int = tdgbench.setting(3, "newest sources that the trend runs through", tdgbench.choice(2, 3, 5, 8))
    ridge: float = tdgbench.setting(1.0, "L2 penalty on each source's weights", tdgbench.log_range(1e-3, 1e2))


class Trend(tdgbench.Method):
    """Fit a linear model to each source, and continue the straight line through their weights."""

    name = "trend"
    min_sources = 2
    Config = TrendConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        recent = sources[-self.config.window :]
        weights = []
        for domain in recent:
            x, y = with_ones(domain.x), np.eye(task.outputs)[domain.y] if task.classes else domain.y[:, None]
            weights.append(np.linalg.solve(x.T @ x + self.config.ridge * np.eye(x.shape[1]), x.T @ y).ravel())
        line = np.polyfit([domain.time - recent[-1].time for domain in recent], weights, deg=1)
        self.import_state(State({"line": line}, {"now": recent[-1].time}), task)

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        slope, level = self.state.arrays["line"].reshape(2, -1, self.task.outputs)
        scores = with_ones(x) @ (level + (time - self.state.values["now"]) * slope)
        return np.eye(self.task.outputs)[scores.argmax(axis=1)] if self.task.classes else scores[:, 0]

    def export_state(self) -> State:
        return self.state

    def import_state(self, state: State, task: Task) -> None:
        self.state, self.task = state, task


def with_ones(x: np.ndarray) -> np.ndarray:
    return np.column_stack([x.reshape(len(x), -1), np.ones(len(x))])


Neighbours = tdgbench.from_sklearn(
    KNeighborsClassifier(), "neighbours", window=1, space={"n_neighbors": tdgbench.choice(1, 5, 25)}
)


def warming() -> tdgbench.Dataset:
    generator = np.random.default_rng(0)
    year, x = generator.integers(2015, 2025, size=2000), generator.normal(size=(2000, 2))
    y = x[:, 0] + 0.3 * (year - 2015) + 0.1 * generator.normal(size=2000)
    return tdgbench.Dataset("warming", tdgbench.domains_by_period(x, y, year), Task("regression", (2,)))


WARMING = warming()
