"""TrendTrees from top to bottom. A linear model carries what changes with time, and trees add the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tdgbench import Domain, Method, State, Task, around, log_range, setting

from .._parts import joined, part
from .._pooled import Pooled
from .._trees import Trees, TreesConfig, answers, class_factors, flattened, tilted
from .anchored import AnchoredTrees
from .cycles import cycle_length, repeats_after, waves
from .linear import Linear
from .scales import Columns, Link

USUAL_ROWS = 20_000  # with more, there are more trees
MOST_GROWTH = 3.0
SHORTEST_MEMORY = 3.0  # periods


@dataclass(frozen=True)
class TrendTreesConfig(TreesConfig):
    trees: int = setting(100, f"boosting rounds, which grow beyond {USUAL_ROWS:,} rows", around(0.3, 4), images=40)
    learning_rate: float = setting(0.1, "the weight of each new tree", log_range(0.02, 0.3), limits=(1e-6, 1))
    memory: float = setting(
        0.15, "the share of the sources in which a row's weight halves", log_range(0.05, 2), limits=(1e-6, 1e9)
    )


class TrendTrees(Method):
    name = "trend-trees"
    label = "TrendTrees"
    group = "ours"
    order = 70
    citation = "ours"
    input_encoding = "native"
    uses_row_times = True
    Config = TrendTreesConfig
    config: TrendTreesConfig
    anchored: AnchoredTrees | None  # It does all the work where the target is relative to its smoothed history.

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        self._begin(task)
        if self.anchored:
            self.anchored.source_times = self.source_times
            self.anchored.fit(sources, task)
            return
        rows = Pooled.of(self, sources, task).without_idle_history(task)
        self.columns, self.link = Columns.of(rows.x, task), self.link_for(rows.y)
        rows = replace(rows, y=self.link.forward(rows.y))
        cycle = self.cycle_in(rows)
        half_life = max(self.config.memory * len(sources), cycle, SHORTEST_MEMORY)
        rows = rows.recent(half_life)
        self.factors = class_factors(rows.y, task, rows.weights)
        self.linear = self.linear_for(rows, half_life, cycle)
        growth = min(max(len(rows) / USUAL_ROWS, 1) ** 0.5, MOST_GROWTH)
        config = replace(self.config, trees=round(growth * self.config.trees))
        inputs, start = self._inputs(rows.x, rows.periods), self._start(rows.x, rows.periods)
        self.trees = Trees.grown(inputs, rows.y, task, config, self.seed, rows.weights, start)

    def predict(self, x: np.ndarray, time: np.ndarray) -> np.ndarray:
        if self.anchored:
            return self.anchored.predict(x, time)
        x, periods = flattened(x), self.position(time)
        scores = self._start(x, periods) + self.trees.scores(self._inputs(x, periods))
        return tilted(answers(self.link.inverse(scores), self.task), self.factors)

    def explanation(self) -> str:
        if self.anchored:
            return f"{self.name} corrects the smoothing of each series with a linear model, and then with trees."
        return f"{self.name} found {self.findings()}."

    def findings(self) -> str:
        cycle, drifts = self.linear.clock[2], self.linear.forecast[1].any()
        found = [
            *([self._cycle_in_words(cycle)] if cycle else []),
            *(["a steady drift in the level"] if drifts else []),
            *(["a skewed target, taken to change in proportion"] if len(self.link.shape) else []),
        ]
        return "; ".join(found) or "no cycle and no steady drift"

    def export_state(self) -> State:
        if self.anchored:
            return self.anchored.export_state()
        parts = {name: State(dict(vars(getattr(self, name)))) for name in ("columns", "link", "linear")}
        return joined(parts | {"trees": self.trees.export_state(), "classes": State({"factors": self.factors})})

    def import_state(self, state: State, task: Task) -> None:
        self._begin(task)
        if self.anchored:
            self.anchored.import_state(state, task)
            return
        self.columns = Columns(**part(state, "columns").arrays)
        self.link = Link(**part(state, "link").arrays)
        self.linear = Linear(**part(state, "linear").arrays)
        self.trees = Trees.from_state(part(state, "trees"))
        self.factors = part(state, "classes").arrays["factors"]

    def _begin(self, task: Task) -> None:
        self.task = task
        self.anchored = AnchoredTrees(self.config, self.seed) if task.is_anchored else None

    # The parts that an ablation swaps

    def link_for(self, y: np.ndarray) -> Link:
        return Link.of(y, self.task)

    def cycle_in(self, rows: Pooled) -> float:
        """The calendar's season is the only candidate where there is one."""
        if (periods := self.task.periods) and periods.season:
            season = self.position(periods.start(periods.season) - periods.start(0)) - self.position(0.0)
            return season if repeats_after(season, periods.season, rows, self.columns, self.task) else 0.0
        return cycle_length(rows, self.columns, self.task)

    def linear_for(self, rows: Pooled, half_life: float, cycle: float) -> Linear:
        return Linear.fitted(rows, self.columns, self.task, half_life, cycle)

    def _cycle_in_words(self, length: float) -> str:
        if (periods := self.task.periods) and periods.season:
            return f"a {'weekly' if periods.every == 'day' else 'yearly'} cycle"
        return f"a cycle of {length:.3g} periods"

    def _inputs(self, x: np.ndarray, periods: np.ndarray) -> np.ndarray:
        # Rounding makes one phase one value, which a tree cannot split.
        return np.column_stack(
            [x, np.column_stack([periods, waves(periods, self.linear.clock[2]).round(3)]).astype(x.dtype)]
        )

    def _start(self, x: np.ndarray, periods: np.ndarray) -> np.ndarray:
        scores = self.linear.scores(x, periods, self.columns)
        return scores if self.task.outputs > 2 else scores[:, 0]
