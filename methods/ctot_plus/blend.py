"""Trust: the weights with which the experts' predictions are averaged."""

import numpy as np
from scipy.optimize import minimize


def blend_weights(errors: np.ndarray, prior: np.ndarray, caution: float, squared: bool) -> np.ndarray:
    """Non-negative weights with a sum of 1 that make the mix of the (experts, entries) errors small.

    They minimise the mix's loss relative to that of the `prior` weights, plus `caution` times their squared distance
    from those. The loss is the mean square (for probabilities, the Brier score) or the mean absolute value.
    """

    def loss(weights: np.ndarray) -> float:
        return float((np.abs(weights @ errors) ** (1 + squared)).mean())

    reference = loss(prior) + 1e-9
    found = minimize(
        lambda weights: loss(weights) / reference + caution * np.square(weights - prior).sum(),
        prior,
        method="SLSQP",
        bounds=[(0, 1)] * len(prior),
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    ).x.clip(min=0)
    return found / found.sum()
