"""A linear model on each series' history and the inputs. It is about as good as trees there, and errs differently."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse

from tdgbench import Domain, Method, State, Task

from .._parts import joined, part
from .._pooled import Pooled
from .._trees import answers
from ..lag_trees import SHORTEST_MEMORY
from .linear import CHUNK_CELLS, regression
from .scales import Columns

RIDGE = 400.0
CATEGORY_SCALE = 0.5  # a column's scale sets its penalty
INTERCEPT_SCALE = 5.0
ROUNDS = 8  # of reweighted least squares
SMALL_ERROR = 0.25  # in usual errors; below it, the absolute error is rounded off


class LagLinear(Method):
    input_encoding = "native"

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        rows = Pooled.of(self, sources, task).recent(max(len(sources), SHORTEST_MEMORY)).thinned(3)
        self.task, self.columns = task, Columns.robust(rows.x, task)
        design = self._design(rows.x)
        if task.is_classification:
            self.weights, intercept = regression(design, rows, task)
            self.weights[-1] += intercept / INTERCEPT_SCALE
        else:
            self.weights = _least_error(design, rows, ROUNDS if task.metric == "mae" else 1)[:, None]

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        return answers(self.scores(x), self.task)

    def scores(self, x: np.ndarray) -> np.ndarray:
        weights = self.weights[:-1] * self._scales()[:, None]
        scores = np.empty((len(x), weights.shape[1]))
        step = max(1, CHUNK_CELLS // x.shape[1])
        for start in range(0, len(x), step):
            scores[start : start + step] = self.columns.matrix(x[start : start + step]) @ weights
        scores += INTERCEPT_SCALE * self.weights[-1]
        return scores if self.task.outputs > 2 else scores[:, 0]

    def export_state(self) -> State:
        return joined({"columns": State(dict(vars(self.columns))), "model": State({"weights": self.weights})})

    def import_state(self, state: State, task: Task) -> None:
        self.task, self.columns = task, Columns(**part(state, "columns").arrays)
        self.weights = part(state, "model").arrays["weights"]

    def _design(self, x: np.ndarray) -> sparse.csr_array:
        intercept = np.full((len(x), 1), INTERCEPT_SCALE)
        return sparse.hstack([self.columns.matrix(x) * self._scales(), intercept], format="csr")

    def _scales(self) -> np.ndarray:
        return np.repeat([1, CATEGORY_SCALE], [len(self.columns.numeric), self.columns.sizes.sum()])


def _least_error(design: sparse.csr_array, rows: Pooled, rounds: int) -> np.ndarray:
    """Ridge regression. Each further round weighs the rows so that their squared errors become absolute ones."""
    x = design.toarray() if design.shape[1] < 200 else design
    weights, penalty = np.zeros(design.shape[1]), RIDGE * np.eye(design.shape[1])
    for _ in range(rounds):
        say = rows.weights / (np.maximum(np.abs(rows.y - x @ weights), SMALL_ERROR) if rounds > 1 else 1)
        weighted = x.T * say
        weights = linalg.solve(penalty + weighted @ x, weighted @ rows.y, assume_a="pos")
    return weights
