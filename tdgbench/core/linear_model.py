"""Logistic and ridge regression on sparse and dense inputs side by side, by L-BFGS.

scikit-learn takes one matrix, in which an encoder's dense vectors would be stored and multiplied as sparse ones, at
ten times the cost. The objective is that of its `LogisticRegression` with C = 1 / penalty, and of its `Ridge`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdgbench.core.seeding import one_thread

Blocks = Sequence[Any]  # NumPy's or SciPy's arrays of single precision, (rows, columns) each
MOST_STEPS = 200
TOLERANCE = 3e-4  # the gain of a step, as a share of the objective, at which it stops


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A score for each class; but one for two classes, the log odds of the second, and one for a value.

    >>> x, y = np.array([[0.0], [1], [2]]), np.array([1.0, 3, 5])
    >>> tdgbench.LinearModel.fitted([x], y, classes=0, penalty=1e-6).scores([x]).round(2).ravel().tolist()
    [1.0, 3.0, 5.0]
    """

    weights: np.ndarray  #: (columns of all the blocks, scores)
    intercept: np.ndarray  #: (scores,)

    def scores(self, blocks: Blocks) -> np.ndarray:
        """(rows, scores)."""
        parts = np.split(self.weights, np.cumsum([block.shape[1] for block in blocks])[:-1])
        return sum((block @ part for block, part in zip(blocks, parts, strict=True)), self.intercept).astype(np.float64)

    def losses(self, blocks: Blocks, y: np.ndarray, classes: int, rounding: float = np.inf) -> np.ndarray:
        """(rows,): what `fitted` makes small."""
        return _losses(self.scores(blocks), y, classes, rounding)[0]

    @staticmethod
    def stacked(parts: Blocks) -> Any:
        """One block from those of several periods."""
        from scipy import sparse

        return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)

    @classmethod
    def fitted(
        cls,
        blocks: Blocks,
        y: np.ndarray,
        classes: int,
        penalty: float | np.ndarray,
        row_weights: np.ndarray | None = None,
        rounding: float = np.inf,
        start: "LinearModel | None" = None,
    ) -> "LinearModel":
        """The penalty is one for all columns, or one for each.

        With 0 `classes`, an error counts by its square while it is under `rounding`, and by its size beyond.
        """
        from scipy.optimize import minimize

        counts = (np.ones(len(y)) if row_weights is None else row_weights).astype(np.float32)
        penalties = np.full(sum(block.shape[1] for block in blocks), penalty, np.float32)
        outputs, scale = classes if classes > 2 else 1, _preconditioner(blocks, counts, penalties, classes)

        def model_at(point: np.ndarray) -> LinearModel:
            values = point.reshape(-1, outputs).astype(np.float32) * scale
            return cls(values[:-1], values[-1])

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            model = model_at(point)
            losses, slopes = _losses(model.scores(blocks), y, classes, rounding)
            slopes = slopes.astype(np.float32) * counts[:, None]
            gradient = np.vstack([*(block.T @ slopes for block in blocks), slopes.sum(axis=0)])
            gradient[:-1] += (pull := penalties[:, None] * model.weights)
            size = (pull * model.weights).sum(dtype=np.float64)
            return losses @ counts + size / 2, (gradient * scale).ravel().astype(np.float64)

        first = np.vstack([start.weights, start.intercept]) / scale if start else np.zeros((len(scale), outputs))
        options = {"maxiter": MOST_STEPS, "ftol": TOLERANCE, "maxcor": 5}
        with one_thread():
            return model_at(minimize(objective, first.ravel(), method="L-BFGS-B", jac=True, options=options).x)


def _losses(scores: np.ndarray, y: np.ndarray, classes: int, rounding: float) -> tuple[np.ndarray, np.ndarray]:
    """Each row's loss, and its (rows, scores) slopes."""
    if not classes:
        errors = scores[:, 0] - y
        root = np.hypot(1, errors / rounding)
        return errors**2 / (1 + root), (errors / root)[:, None]  # the pseudo-Huber loss
    logs, rows = log_probabilities(scores), np.arange(len(y))
    slopes = np.exp(logs)
    slopes[rows, y] -= 1
    return -logs[rows, y], slopes[:, -scores.shape[1] :]


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    logits = scores if scores.shape[1] > 1 else np.column_stack([np.zeros(len(scores)), scores])
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def _preconditioner(blocks: Blocks, counts: np.ndarray, penalties: np.ndarray, classes: int) -> np.ndarray:
    """(columns + 1, 1): it makes the objective about as steep for a common word as for a rare one."""
    squares = np.concatenate([*((block * block).T @ counts for block in blocks), [counts.sum()]])
    return ((squares / (2 * classes or 1) + np.append(penalties, 0)) ** -0.5).astype(np.float32)[:, None]
