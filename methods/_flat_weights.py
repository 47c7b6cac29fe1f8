"""Dense layers that take their weights as an argument, for methods that compute weights instead of training them."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from tdgbench import Task
from tdgbench.nn import Convolutions, dense_layers


class FlatMLP(nn.Module):
    """`mlp(widths)` as a function of one vector that holds each layer's matrix, then its bias.

    `dropouts` has the rates of dropout after the first hidden layers.
    """

    def __init__(self, widths: Sequence[int], dropouts: Sequence[float] = ()) -> None:
        super().__init__()
        self.widths, self.dropouts = widths, dropouts
        self.pieces = [size for inputs, outputs in pairwise(widths) for size in (inputs * outputs, outputs)]
        self.size = sum(self.pieces)

    def initial(self) -> Tensor:
        """(size,): random weights, drawn as `nn.Linear` draws them."""
        layers = pairwise(self.widths)
        return torch.cat([(2 * torch.rand((inputs + 1) * outputs) - 1) * inputs**-0.5 for inputs, outputs in layers])

    def forward(self, weights: Tensor, x: Tensor) -> Tensor:
        """`weights` is (size,) and `x` (rows, inputs), or both have a leading axis with one entry a network."""
        pieces = weights.split(self.pieces, dim=-1)
        for depth, (matrix, bias) in enumerate(zip(pieces[::2], pieces[1::2], strict=True)):
            if 0 < depth <= len(self.dropouts):
                x = functional.dropout(x, self.dropouts[depth - 1], self.training)
            x = (x.relu() if depth else x) @ matrix.unflatten(-1, (self.widths[depth], -1)) + bias.unsqueeze(-2)
        return x  # (..., rows, widths[-1])


class WeightDecoder(nn.Module):
    """From a code, through one hidden layer, to the weights of `predictor`.

    The last layer is made of ordinary initialisations of `predictor`, so each decoded layer starts at a fitting scale.
    """

    def __init__(self, code_width: int, hidden: int, predictor: FlatMLP) -> None:
        super().__init__()
        self.hidden = nn.Linear(code_width, hidden)
        self.basis = nn.Parameter(torch.stack([predictor.initial() for _ in range(hidden)]) * hidden**-0.5)
        self.offset = nn.Parameter(predictor.initial())

    def forward(self, code: Tensor) -> Tensor:
        return self.hidden(code).relu() @ self.basis + self.offset  # (..., predictor.size)


def split_backbone(task: Task, max_weights: int) -> tuple[nn.Module, FlatMLP]:
    """The backbone's first layers as a module, and its last dense layers as a function of their weights.

    The second part has as many layers as `max_weights` allows, and at least one. It has no batch norm, since the
    statistics gathered under one set of weights do not hold under the next.
    """
    backbone, convolutions = task.backbone, Convolutions(task)
    widths = [convolutions.width, *backbone.hidden, *backbone.head_hidden, task.outputs]
    cut = next((cut for cut in range(len(widths) - 2) if FlatMLP(widths[cut:]).size <= max_weights), len(widths) - 2)
    shared = nn.Sequential(convolutions)
    for depth, sizes in enumerate(pairwise(widths[: cut + 1])):
        shared.extend(dense_layers(backbone, sizes) if depth < len(backbone.hidden) else [nn.Linear(*sizes), nn.ReLU()])
    return shared, FlatMLP(widths[cut:], [backbone.dropout for _ in backbone.hidden[cut:] if backbone.dropout])
