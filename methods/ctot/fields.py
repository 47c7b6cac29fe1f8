"""The networks of the dynamics. Each holds a copy for each group: a class, or all rows of a regression."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from tdgbench.nn import StackedLinear


def xavier_linear(groups: int, inputs: int, outputs: int) -> StackedLinear:
    layer = StackedLinear(groups, inputs, outputs)
    bound = (6 / (inputs + outputs)) ** 0.5
    nn.init.uniform_(layer.weight, -bound, bound)
    nn.init.zeros_(layer.bias)
    return layer


class Field(nn.Module):
    """A ReLU network of (h, t): the drift φ or the diffusion σ."""

    def __init__(self, groups: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(xavier_linear(groups, inputs, outputs) for inputs, outputs in pairwise(widths))
        self.time_weight = nn.Parameter(xavier_linear(groups, widths[0], widths[1]).weight[:, :1].detach().clone())

    def layers_at(self, time: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each layer's weight and bias. Time enters as part of the first bias: (*time.shape, groups, 1, width)."""
        first, *later = self.layers
        bias = torch.addcmul(first.bias, time.to(first.bias)[..., None, None, None], self.time_weight)
        return [(first.weight, bias), *((layer.weight, layer.bias) for layer in later)]

    def forward(self, h: Tensor, time: Tensor) -> Tensor:
        for depth, (weight, bias) in enumerate(self.layers_at(time)):
            h = bias.baddbmm(h.relu() if depth else h, weight)
        return h  # (groups, batch, latent)


class StackedGRU(nn.Module):
    """torch's GRU, for each group. It also reads each step's time."""

    def __init__(self, groups: int, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.entry = Field(groups, [inputs, 3 * width])
        self.recurrence = StackedLinear(groups, width, 3 * width)

    def forward(
        self, x: Tensor, times: Tensor, present: Tensor, state: Tensor | None = None, backwards: bool = False
    ) -> list[Tensor]:
        """The state after each step of x: (groups, steps, batch, inputs). It is held where not `present`."""
        [(weight, bias)] = self.entry.layers_at(times)
        entering = x.flatten(1, 2).bmm(weight).unflatten(1, x.shape[1:3]).transpose(0, 1) + bias
        gate_inputs, candidate_inputs = entering.split(2 * self.width, dim=-1)  # (steps, groups, batch, ...)
        if not present.all():  # an update gate that is fully open keeps the old state
            gate_inputs = gate_inputs + 1e4 * ~present.T[..., None, None]
        if state is None:
            state = x.new_zeros(x.shape[0], x.shape[2], self.width)
        steps, states = list(zip(gate_inputs, candidate_inputs, strict=True)), []
        for gate_input, candidate_input in reversed(steps) if backwards else steps:
            gate_state, candidate_state = self.recurrence(state).split(2 * self.width, dim=-1)
            reset, update = (gate_input + gate_state).sigmoid().chunk(2, dim=-1)
            state = torch.addcmul(candidate_input, reset, candidate_state).tanh().lerp(state, update)
            states.append(state)
        return states
