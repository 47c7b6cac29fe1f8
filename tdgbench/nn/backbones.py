"""The shared backbone: features z = f(x) from an extractor, then a head g(z)."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from tdgbench.core.data import Task


def mlp(widths: Sequence[int]) -> nn.Sequential:
    """Linear layers from `widths[0]` to `widths[-1]`, with ReLU between them."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


class Extractor(nn.Module):
    """f: the task's convolutions, if it has any, then its dense layers, each followed by ReLU."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.convolutions = Convolutions(task)
        self.dense = mlp([self.convolutions.width, *task.backbone.hidden]).append(nn.ReLU())
        self.width = task.backbone.hidden[-1]

    def forward(self, x: Tensor) -> Tensor:
        return self.dense(self.convolutions(x))  # (rows, width)


class Convolutions(nn.Module):
    """The part of f before the dense layers. Without channels in the backbone, it only flattens."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        shape = task.input_shape
        for channels in task.backbone.channels:
            # Pooling before ReLU gives the same values as after it, at a quarter of ReLU's cost.
            self.layers.extend([nn.Conv2d(shape[0], channels, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()])
            shape = (channels, shape[1] // 2, shape[2] // 2)
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.width = math.prod(shape)

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x).flatten(1)  # (rows, width)


def head(task: Task) -> nn.Sequential:
    """g: from z to one logit a class, or to one value."""
    return mlp([task.backbone.hidden[-1], *task.backbone.head_hidden, task.outputs])


class Predictor(nn.Module):
    """g(f(x))."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.extractor = Extractor(task)
        self.head = head(task)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.extractor(x))  # (rows, outputs)


class StackedLinear(nn.Module):
    """Independent linear layers, applied in one batched product. They start as `nn.Linear` does."""

    def __init__(self, copies: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(copies, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(copies, 1, outputs).uniform_(-bound, bound))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight)  # (copies, rows, outputs)


class StackedMLP(nn.Module):
    """Independent copies of `mlp(widths)`, such as one head a domain."""

    def __init__(self, copies: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(StackedLinear(copies, inputs, outputs) for inputs, outputs in pairwise(widths))

    def forward(self, x: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            x = layer(x.relu() if depth else x)
        return x  # (copies, rows, widths[-1])
