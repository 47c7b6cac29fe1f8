"""The networks of the dynamics. Each holds a copy for each group: a class, or all rows of a regression."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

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

    def forward(self, h: Tensor, time: Tensor) -> Tensor:
        first, *later = self.layers
        h = first(h) + time.to(h) * self.time_weight
        for layer in later:
            h = layer(h.relu())
        return h  # (groups, batch, latent)
