"""torch's Adam, with a rate that each step may scale.

It calls the function behind `torch.optim.Adam`, since that class imports torch's compiler: a second in each process.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

Parameters = Iterable[Tensor] | Iterable[dict[str, Any]]  # weights, or torch's parameter groups


class Adam:
    """The steps of `torch.optim.Adam`, with less overhead. `parameters` may be torch's parameter groups."""

    def __init__(self, parameters: Parameters, learning_rate: float, weight_decay: float = 0.0) -> None:
        given: list[Any] = list(parameters)
        if not given:
            raise ValueError("Adam got no weights to train")
        defaults: dict[str, Any] = {"lr": learning_rate, "weight_decay": weight_decay, "betas": (0.9, 0.999)}
        defaults |= {"eps": 1e-8, "amsgrad": False, "maximize": False, "decoupled_weight_decay": False}
        self.groups: list[tuple[dict[str, Any], list[tuple[Tensor, ...]]]] = []
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            options: dict[str, Any] = {key: group.get(key, default) for key, default in defaults.items()}
            options["beta1"], options["beta2"] = options.pop("betas")
            weights = [group["params"]] if isinstance(group["params"], Tensor) else group["params"]
            self.groups.append((options, [_with_state(weight, options["amsgrad"]) for weight in weights]))
        self.weights: list[Tensor] = [state[0] for _, states in self.groups for state in states]

    def zero_grad(self) -> None:
        for weight in self.weights:
            weight.grad = None

    @torch.no_grad()
    def step(self, factor: float = 1.0) -> None:
        """One update, at `factor` times each group's rate."""
        for options, states in self.groups:
            if used := [state for state in states if state[0].grad is not None]:
                weights, means, squares, maxima, steps = map(list, zip(*used, strict=True))
                gradients = [weight.grad for weight in weights]
                scaled = options | {"lr": options["lr"] * factor}
                adam(
                    weights,
                    gradients,
                    means,
                    squares,
                    maxima if options["amsgrad"] else [],
                    steps,
                    fused=True,
                    **scaled,
                )


def _with_state(weight: Tensor, amsgrad: bool) -> tuple[Any, ...]:
    """The weight, its gradient's running mean and mean square, the largest of those squares, and a count of steps."""
    largest = torch.zeros_like(weight) if amsgrad else None
    return (
        weight,
        torch.zeros_like(weight),
        torch.zeros_like(weight),
        largest,
        weight.new_zeros((), dtype=torch.float32),
    )
