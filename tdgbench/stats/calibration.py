"""Probabilities that can be taken at face value, and a threshold to act on; both from predictions made out of time.

Two classes get Platt's scaling, and more get a temperature (Guo et al., "On Calibration of Modern Neural Networks",
ICML 2017).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tdgbench.core.linear_model import log_probabilities

Forecast = tuple[np.ndarray, np.ndarray]  # of one period: (rows, classes) probabilities, and the classes' indices
LEAST = 1e-12  # probability
SLOPES = (0.02, 5.0)
PRIOR = np.array([4.0, 1.0])  # the precisions of the slope, around 1, and of the shift, around 0
DRIFT = 0.25  # in log odds: how far a class's share may move between a few periods and the next
MOST_ROWS = 20_000  # of a period
FEWEST_POSITIVES = 5
TILTED = "balanced_error_pct"  # under it, probabilities lean towards the rare classes on purpose, and are left so


@dataclass(frozen=True)
class Calibration:
    """The log probabilities are multiplied by `slope`, and the second of two classes gets `shift` added."""

    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def of(cls, forecasts: Sequence[Forecast]) -> Self:
        """No change, unless a fit on the other periods improves each one's log loss on average."""
        periods = [own for own in map(_usable, forecasts) if len(own[1])]
        if len(periods) < 2:
            return cls()
        others = (cls._fitted([*periods[:held], *periods[held + 1 :]]) for held in range(len(periods)))
        gain = sum(cls()._loss(held) - other._loss(held) for held, other in zip(periods, others, strict=True))
        return cls._fitted(periods)._wary_of_drift(np.concatenate([p for p, _ in periods])) if gain > 0 else cls()

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities if self == Calibration() else np.exp(self._logs(probabilities))

    @classmethod
    def _fitted(cls, periods: Sequence[Forecast]) -> Self:
        from scipy.optimize import minimize

        def objective(point: np.ndarray) -> float:
            return sum(map(cls(*point)._loss, periods)) + PRIOR @ (point - [1, 0]) ** 2 / 2

        shifts = (None, None) if periods[0][0].shape[1] == 2 else (0, 0)
        return cls(*map(float, minimize(objective, [1.0, 0.0], method="L-BFGS-B", bounds=[SLOPES, shifts]).x))

    def _wary_of_drift(self, probabilities: np.ndarray) -> Self:
        """A small error in the mean probability is mostly drift, which a model fitted since has followed by itself."""
        from scipy.optimize import brentq
        from scipy.special import expit, logit

        def mean_at(shift: float) -> float:
            return float(np.exp(replace(self, shift=shift)._logs(probabilities))[:, 1].mean())

        if probabilities.shape[1] > 2 or not 0 < (before := probabilities[:, 1].mean()) < 1:
            return self
        change = logit(mean_at(self.shift)) - logit(before)
        wanted = expit(logit(before) + change * change**2 / (change**2 + DRIFT**2))
        return replace(self, shift=float(brentq(lambda shift: mean_at(shift) - wanted, -200, 200)))

    def _loss(self, period: Forecast) -> float:
        return -float(self._logs(period[0])[np.arange(len(period[1])), period[1]].sum())

    def _logs(self, probabilities: np.ndarray) -> np.ndarray:
        logits = self.slope * np.log(probabilities.astype(np.float64).clip(LEAST))
        logits[:, -1] += self.shift
        return log_probabilities(logits)


def _usable(forecast: Forecast) -> Forecast:
    """Of many classes, one that the model had not met says nothing of how sure it should be."""
    probabilities, y = (own[:: 1 + len(own) * forecast[0].shape[1] // (2 * MOST_ROWS)] for own in forecast)
    met = (probabilities.sum(axis=0) > 0)[y] | (probabilities.shape[1] == 2)
    return probabilities[met], y[met]


@dataclass(frozen=True)
class Threshold:
    """Flag a row whose probability of the positive class is at least `value`."""

    value: float
    precision: float  # the share of the flags that were right
    recall: float  # the share of the positive rows that were flagged

    @classmethod
    def of(cls, probability: np.ndarray, is_positive: np.ndarray) -> Self | None:
        """The one with the best F1 score, which weighs the two alike. None if the rows cannot tell."""
        values, places = np.unique(probability, return_inverse=True)
        if is_positive.sum() < FEWEST_POSITIVES or len(values) < 2:
            return None
        flags, hits = (np.bincount(places, own)[::-1].cumsum()[::-1] for own in (None, is_positive))
        best = 1 + int(np.argmax((hits / (flags + hits[0]))[1:]))
        middle = (values[best - 1] + values[best]) / 2
        short = (float(f"{middle:.{digits}g}") for digits in range(2, 18))
        value = next((own for own in short if values[best - 1] < own <= values[best]), float(values[best]))
        return cls.at(value, probability, is_positive)

    @classmethod
    def at(cls, value: float, probability: np.ndarray, is_positive: np.ndarray) -> Self:
        hits = int(is_positive[flagged := probability >= value].sum())
        return cls(value, hits / max(int(flagged.sum()), 1), hits / max(int(is_positive.sum()), 1))

    def in_words(self, positive: object) -> str:
        return (
            f"Flagging rows from a probability of {self.value:g} caught {self.recall:.0%} of class {positive} "
            f"(recall), and {self.precision:.0%} of the flags were right (precision)."
        )
