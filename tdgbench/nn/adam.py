"""torch's Adam, with a rate that each step may scale."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

Parameters = Iterable[Tensor] | Iterable[dict[str, Any]]  # weights, or torch's parameter groups


class Adam:
    def __init__(self, parameters: Parameters, learning_rate: float, weight_decay: float = 0.0) -> None:
        self.optimiser = torch.optim.Adam(parameters, learning_rate, weight_decay=weight_decay, fused=True)
        self.rates = [group["lr"] for group in self.optimiser.param_groups]
        self.weights: list[Tensor] = [weight for group in self.optimiser.param_groups for weight in group["params"]]

    def zero_grad(self) -> None:
        for weight in self.weights:  # torch's own method spends longer on its hooks than on this
            weight.grad = None

    def step(self, factor: float = 1.0) -> None:
        """One update, at `factor` times each group's rate."""
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * factor
        self.optimiser.step()
