"""TrendTrees where the target is relative to its smoothed history, which has carried the level, trend and season."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tdgbench import Domain, Method, State, Task

from .._parts import joined, part
from .._pooled import Pooled
from .._trees import Trees, TreesConfig, answers, class_factors, tilted
from ..lag_trees import BINS, SHORTEST_MEMORY
from .lag_linear import LagLinear


class AnchoredTrees(Method):
    """A linear model on the history's columns corrects the smoothing, and small trees correct the linear model."""

    input_encoding = "native"
    Config = TreesConfig
    config: TreesConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        self.task = task
        self.linear = LagLinear()
        self.linear.source_times = self.source_times
        self.linear.fit(sources, task)
        rows = Pooled.of(self, sources, task).recent(max(len(sources), SHORTEST_MEMORY))
        self.factors = class_factors(rows.y, task, rows.weights)
        leaves = max(2, self.config.leaves // 2)
        config = replace(self.config, leaves=leaves, learning_rate=self.config.learning_rate / 2)
        start = self.linear.scores(rows.x)
        self.trees = Trees.grown(rows.x, rows.y, task, config, self.seed, rows.weights, start, BINS)

    def predict(self, x: np.ndarray, time: np.ndarray) -> np.ndarray:
        scores = self.linear.scores(x) + self.trees.scores(x)
        return tilted(answers(scores, self.task), self.factors)

    def export_state(self) -> State:
        factors = State({"factors": self.factors})
        return joined({"line": self.linear.export_state(), "trees": self.trees.export_state(), "classes": factors})

    def import_state(self, state: State, task: Task) -> None:
        self.task = task
        self.linear = LagLinear()
        self.linear.import_state(part(state, "line"), task)
        self.trees = Trees.from_state(part(state, "trees"))
        self.factors = part(state, "classes").arrays["factors"]
