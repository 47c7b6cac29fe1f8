"""CTOT+ with one part taken out."""

from typing import ClassVar

import numpy as np
from torch import Tensor

from tdgbench.nn import task_loss

from .blend import blend_weights
from .method import CtotPlus


class Without(CtotPlus):
    """The backtest chooses among the `kept` experts alone."""

    kept: ClassVar[list[int]]

    def choose_trust(self, errors: np.ndarray) -> np.ndarray:
        trust = np.array(self.prior_trust)
        trust[self.kept] = blend_weights(errors[self.kept], trust[self.kept], self.config.caution, self.blends_squares)
        return trust


class PlusNoFlow(Without):
    name = "plus-no-flow"
    label = "CTOT+ without the flow"
    group = "plus-ablations"
    order = 61
    settings_from = "ctot-plus"
    kept: ClassVar[list[int]] = [0, 1]


class PlusNoLongMemory(Without):
    name = "plus-no-long-memory"
    label = "CTOT+ without long memory"
    group = "plus-ablations"
    order = 62
    settings_from = "ctot-plus"
    prior_trust = (1.0, 0.0, 0.0)
    kept: ClassVar[list[int]] = [0, 2]


class PlusEqualTrust(CtotPlus):
    name = "plus-equal-trust"
    label = "CTOT+ without the backtest"
    group = "plus-ablations"
    order = 63
    settings_from = "ctot-plus"

    def choose_trust(self, errors: np.ndarray) -> np.ndarray:
        return np.full(len(errors), 1 / len(errors))


class PlusSquaredError(CtotPlus):
    name = "plus-squared-error"
    label = "CTOT+ on squared error"
    group = "plus-ablations"
    order = 64
    settings_from = "ctot-plus"

    def loss(self, outputs: Tensor, y: Tensor) -> Tensor:
        return task_loss(outputs, y)
