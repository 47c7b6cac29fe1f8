"""Linear: logistic or ridge regression that weighs recent rows more, on columns, words and an encoder's vectors.

A yardstick: the baseline to beat on text and images. No one penalty suits both telling words and noise, so it tries a
few on its newest rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from tdgbench import Config, Domain, LinearModel, Method, State, Task, Vectors, log_range, setting

from ._parts import joined, part
from ._pooled import Pooled
from ._trees import answers, class_factors, flattened, tilted
from .trend_trees.scales import Columns

# For each setting that adapts: the factor between two values that are tried, and the most steps in a direction.
STEPS = {"word_penalty": (4.0, 5), "penalty": (10.0, 4), "half_life": (4.0, 1)}
HELD_SHARE = 0.1  # of the rows, at least, are predicted to compare them
ROUNDING = 0.1  # of the labels' mean deviation; below it, the absolute error is rounded off


@dataclass(frozen=True)
class LinearConfig(Config):
    penalty: float = setting(10.0, "L2 penalty on the columns' weights", log_range(0.1, 1e4), limits=(1e-6, 1e12))
    word_penalty: float = setting(
        0.25, "that on the words' and the vectors' weights", log_range(0.01, 30), limits=(1e-6, 1e12)
    )
    half_life: float = setting(4.0, "periods in which a row's weight halves", log_range(0.5, 30), limits=(0.01, 1e9))
    adapt: bool = setting(True, "move from those three for as long as that predicts the newest sources better")


@dataclass(frozen=True, eq=False)
class _Rows:
    blocks: list[Any]
    pooled: Pooled

    def __getitem__(self, rows: slice) -> Self:
        return type(self)([block[rows] for block in self.blocks], self.pooled[rows])


class _Trial(NamedTuple):
    loss: float
    config: LinearConfig
    model: LinearModel


class Linear(Method):
    name = "linear"
    label = "Linear"
    group = "yardsticks"
    order = 4
    input_encoding = "native"
    uses_vectors = True
    Config = LinearConfig
    config: LinearConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        pooled, self.task = Pooled.of(self, sources, task), task
        self.columns, self.names = _without_scores(Columns.of(pooled.x, task), task), self.read(sources[0].vectors)
        vectors = {name: LinearModel.stacked([domain.vectors[name] for domain in sources]) for name in self.names}
        rows = _Rows(self._blocks(pooled.x, vectors), pooled)
        self.chosen, start = self._adapted(rows) if self.config.adapt and sources[1:] else (self.config, None)
        self.model = self._fitted(rows, self.chosen, start)
        recent = pooled.recent(self.chosen.half_life)
        self.factors = class_factors(recent.y, task, recent.weights)

    def predict(self, x: np.ndarray, time: Any, vectors: Vectors | None = None) -> np.ndarray:
        scores = self.model.scores(self._blocks(flattened(x), vectors or {}))
        return tilted(answers(scores if self.task.outputs > 2 else scores[:, 0], self.task), self.factors)

    def read(self, vectors: Vectors) -> list[str]:
        """The names of those that it learns from."""
        return list(vectors)

    def explanation(self) -> str:
        chosen = (f"{name}={getattr(self.chosen, name):.3g}" for name in self._telling_settings())
        return f"{self.name} was fitted with {', '.join(chosen)}."

    def export_state(self) -> State:
        own = State({"factors": self.factors}, {"names": self.names, "chosen": dict(vars(self.chosen))})
        return joined({"own": own, **{name: State(dict(vars(getattr(self, name)))) for name in ("columns", "model")}})

    def import_state(self, state: State, task: Task) -> None:
        own, self.task = part(state, "own"), task
        self.factors, self.names = own.arrays["factors"], own.values["names"]
        self.columns, self.model = Columns(**part(state, "columns").arrays), LinearModel(**part(state, "model").arrays)
        self.chosen = LinearConfig(**own.values["chosen"])

    def _blocks(self, x: np.ndarray, vectors: Vectors) -> list[Any]:
        return [
            self.columns.numbers(x),
            self.columns.indicators(x).astype(np.float32),
            *(vectors[n] for n in self.names),
        ]

    def _fitted(self, rows: _Rows, config: LinearConfig, start: LinearModel | None) -> LinearModel:
        recent = rows.pooled.recent(config.half_life)
        blocks = rows.blocks if len(recent) == len(rows.pooled) else rows[-len(recent) :].blocks
        widths = [block.shape[1] for block in blocks]
        penalties = np.repeat([config.penalty, config.word_penalty], [sum(widths[:2]), sum(widths[2:])])
        options = len(self.task.classes), penalties, recent.weights, self._rounding(recent.y), start
        return LinearModel.fitted(blocks, recent.y, *options)

    def _adapted(self, rows: _Rows) -> tuple[LinearConfig, LinearModel]:
        """Each setting in turn moves for as long as the loss on the newest periods falls."""
        periods = rows.pooled.periods
        first = periods.searchsorted(max(periods[int((1 - HELD_SHARE) * len(periods))], np.unique(periods)[1]))
        earlier, held = rows[:first], rows[first:]

        def tried(config: LinearConfig, start: LinearModel | None) -> _Trial:
            model = self._fitted(earlier, config, start)
            losses = model.losses(held.blocks, held.pooled.y, len(self.task.classes), self._rounding(earlier.pooled.y))
            return _Trial(float(losses @ held.pooled.weights), config, model)

        best = tried(self.config, None)
        for name in self._telling_settings():
            before, (step, most) = best, STEPS[name]
            for factor in (step, 1 / step):
                for _ in range(most):
                    moved: dict[str, Any] = {name: factor * getattr(best.config, name)}
                    if (trial := tried(replace(best.config, **moved), best.model)).loss >= best.loss:
                        break
                    best = trial
                if best is not before:
                    break
        return best.config, best.model

    def _telling_settings(self) -> list[str]:
        has_columns = len(self.columns.numeric) or len(self.columns.categorical)
        return [*["word_penalty"] * bool(self.names), *["penalty"] * bool(has_columns), "half_life"]

    def _rounding(self, y: np.ndarray) -> float:
        return ROUNDING * float(np.abs(y - np.median(y)).mean() or 1) if self.task.metric == "mae" else np.inf


class LinearOnVectors(Linear):
    """With just what a network gets: an encoder's vectors, and not the words beside them."""

    name = "linear-vectors"
    label = "Linear, no words"
    group = "linear-ablations"
    order = 86
    settings_from = "linear"

    def read(self, vectors: Vectors) -> list[str]:
        return [name for name, own in vectors.items() if not sparse.issparse(own)]


def _without_scores(columns: Columns, task: Task) -> Columns:
    """Those are another linear model's view of the same words."""
    kept = np.array([task.columns[index].role != "score" for index in columns.numeric], bool)
    return replace(columns, numeric=columns.numeric[kept], mean=columns.mean[kept], deviation=columns.deviation[kept])
