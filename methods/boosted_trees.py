"""BoostedTrees: gradient-boosted decision trees on the pooled rows of all sources. Time is ignored.

A yardstick: the usual first choice for a table. Ke et al., "LightGBM", NeurIPS 2017.
"""

from collections.abc import Sequence

import numpy as np

from tdgbench import Domain, Method, State, Task

from ._pooled import size_weights
from ._trees import Trees, TreesConfig, answers, class_factors, flattened, tilted


class BoostedTrees(Method):
    name = "boosted-trees"
    label = "BoostedTrees"
    group = "yardsticks"
    order = 2
    citation = "Ke et al., NeurIPS 2017"
    input_encoding = "native"
    Config = TreesConfig
    config: TreesConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        x, y = np.concatenate([flattened(domain.x) for domain in sources]), np.concatenate([d.y for d in sources])
        self.task, self.factors = task, class_factors(y, task)
        self.trees = Trees.grown(x, y, task, self.config, self.seed, size_weights(sources, task))

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        return tilted(answers(self.trees.scores(flattened(x)), self.task), self.factors)

    def export_state(self) -> State:
        state = self.trees.export_state()
        return State(state.arrays | {"factors": self.factors}, state.values)

    def import_state(self, state: State, task: Task) -> None:
        self.task, self.factors = task, state.arrays.get("factors", np.empty(0))
        self.trees = Trees.from_state(state)
