"""The networks of the dynamics. Each holds a copy for each group: a class, or all rows of a regression."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from tdgbench.nn import StackedLinear

TIME_GAIN = 10.0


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

    @torch.no_grad()
    def spread_in_time(self) -> None:
        """Make each unit of the first layer switch at a random time between 0 and 1.

        Xavier's start makes time one weak input beside the many of the state. Training would then spend about half of
        its steps on learning to read it.
        """
        self.time_weight.mul_(TIME_GAIN)
        self.layers[0].bias.copy_(-self.time_weight * torch.rand_like(self.time_weight))

    def forward(self, h: Tensor, time: Tensor) -> Tensor:
        [field] = self.at(time.to(h).view(1))
        return field(h)

    def at(self, times: Tensor) -> list[Callable[[Tensor], Tensor]]:
        """The field at each of `times`, as a function of the (groups, batch, latent) state alone.

        Time only shifts the first layer's bias, so one operation here serves all the steps of a solver.
        """
        first, *later = self.layers
        first_biases = first.bias + times.view(-1, 1, 1, 1) * self.time_weight  # (times, groups, 1, width)
        first_weight = first.weight
        later_layers = [(layer.bias, layer.weight) for layer in later]

        def field(first_bias: Tensor, h: Tensor) -> Tensor:
            h = torch.baddbmm(first_bias, h, first_weight)
            for bias, weight in later_layers:
                h = torch.baddbmm(bias, h.relu_(), weight)
            return h

        return [partial(field, first_bias) for first_bias in first_biases.unbind()]
