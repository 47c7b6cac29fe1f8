"""LagTrees: gradient-boosted trees on each series' lags, moving means and season, and on the inputs.

A yardstick: one model for all the series of a panel. Ke et al., "LightGBM", NeurIPS 2017.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tdgbench import Domain, Task, around, linear_range, log_range, setting

from ._pooled import Pooled
from ._trees import Trees, TreesConfig, class_factors
from .boosted_trees import BoostedTrees

SHORTEST_MEMORY = 3.0  # periods
USUAL_ROWS = 20_000  # with more, there are more trees
MOST_GROWTH = 3.0
BINS = 63


@dataclass(frozen=True)
class LagTreesConfig(TreesConfig):
    trees: int = setting(100, f"boosting rounds, which grow beyond {USUAL_ROWS:,} rows", around(0.3, 4))
    learning_rate: float = setting(0.08, "the weight of each new tree", log_range(0.02, 0.3), limits=(1e-6, 1))
    leaves: int = setting(15, "the most leaves in a tree", around(0.3, 4), limits=(2, 4096))
    column_share: float = setting(0.6, "the share of columns drawn for a tree", linear_range(0.3, 1), limits=(0.01, 1))
    memory: float = setting(
        1.0, "the share of the sources in which a row's weight halves", log_range(0.1, 5), limits=(1e-6, 1e9)
    )


class LagTrees(BoostedTrees):
    name = "lag-trees"
    label = "LagTrees"
    group = "forecasters"
    order = 8
    history = "needed"
    Config = LagTreesConfig
    config: LagTreesConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        rows = Pooled.of(self, sources, task).recent(max(self.config.memory * len(sources), SHORTEST_MEMORY))
        growth = min(max(len(rows) / USUAL_ROWS, 1) ** 0.5, MOST_GROWTH)
        config = replace(self.config, trees=round(growth * self.config.trees))
        self.task, self.factors = task, class_factors(rows.y, task, rows.weights)
        self.trees = Trees.grown(rows.x, rows.y, task, config, self.seed, rows.weights, bins=BINS)
