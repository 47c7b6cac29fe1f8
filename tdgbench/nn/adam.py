"""torch's fused Adam, without `torch.optim.Optimizer` around it.

That class's hooks and checks add a tenth to a small network's step, and its first use imports torch's compiler.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from tdgbench.errors import TdgError

Parameters = Iterable[Tensor] | Iterable[dict[str, Any]]  # weights, or torch's parameter groups


class _Group:
    def __init__(self, options: dict[str, Any]) -> None:
        given = options["params"]
        given = [given] if isinstance(given, Tensor) else given
        self.weights: list[Tensor] = [weight[1] if isinstance(weight, tuple) else weight for weight in given]
        self.rate = options["lr"]
        self.options = {name: options[name] for name in ("weight_decay", "eps", "amsgrad", "maximize")}
        self.options["beta1"], self.options["beta2"] = options["betas"]
        if options.get("decoupled_weight_decay"):
            self.options["decoupled_weight_decay"] = True
        self.states: dict[Tensor, tuple[Tensor, ...]] = {}  # the two moments, the second's maximum, and the count

    def step(self, factor: float) -> None:
        weights = [weight for weight in self.weights if weight.grad is not None]
        if weights:
            first, second, most, counts = map(list, zip(*map(self._state, weights), strict=True))
            gradients: Any = [weight.grad for weight in weights]
            most = most if self.options["amsgrad"] else []
            adam(weights, gradients, first, second, most, counts, fused=True, lr=self.rate * factor, **self.options)

    def _state(self, weight: Tensor) -> tuple[Tensor, ...]:
        if (state := self.states.get(weight)) is None:
            most = torch.zeros_like(weight) if self.options["amsgrad"] else weight.new_empty(0)
            count = weight.new_zeros((), dtype=torch.float32)
            state = self.states[weight] = (torch.zeros_like(weight), torch.zeros_like(weight), most, count)
        return state


class Adam:
    """The updates of `torch.optim.Adam(..., fused=True)`, bit for bit."""

    def __init__(self, parameters: Parameters, learning_rate: float, weight_decay: float = 0.0) -> None:
        given: list[Any] = list(parameters)
        defaults = {"lr": learning_rate, "weight_decay": weight_decay, "betas": (0.9, 0.999), "eps": 1e-8}
        defaults |= {"amsgrad": False, "maximize": False}
        groups = given if given and isinstance(given[0], dict) else [{"params": given}]
        self.groups = [_Group(defaults | group) for group in groups]
        self.weights = [weight for group in self.groups for weight in group.weights]
        if not self.weights:
            raise TdgError("there are no weights to train")

    def zero_grad(self) -> None:
        for weight in self.weights:
            weight.grad = None

    @torch.no_grad()
    def step(self, factor: float = 1.0) -> None:
        """One update, at `factor` times each group's rate. A weight without a gradient stays as it is."""
        for group in self.groups:
            group.step(factor)
