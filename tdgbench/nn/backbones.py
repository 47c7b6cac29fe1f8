"""The shared backbone: features z = f(x) from an extractor, then a head g(z)."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from tdgbench.core.data import Backbone, Task
from tdgbench.errors import TdgError
from tdgbench.nn.layers import OneRowSafe, dropout, normalisation
from tdgbench.nn.own_module import own_module


def mlp(widths: Sequence[int]) -> nn.Sequential:
    """Linear layers from `widths[0]` to `widths[-1]`, with ReLU between them.

    Example:
        >>> [type(layer).__name__ for layer in mlp([3, 8, 1])]
        ['Linear', 'ReLU', 'Linear']
    """
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def dense_layers(backbone: Backbone, widths: Sequence[int]) -> nn.Sequential:
    """Layers of f from `widths[0]` to `widths[-1]`: each is linear, then batch norm, ReLU and dropout.

    Example:
        >>> dense_layers(tdgbench.Backbone(), [3, 8])(torch.ones(2, 3)).shape
        torch.Size([2, 8])
    """
    layers = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        layers.extend([nn.Linear(inputs, outputs), *normalisation(backbone, outputs), nn.ReLU(), *dropout(backbone)])
    return layers


class Extractor(nn.Module):
    """f: the task's convolutions or module, if it has any, then its dense layers."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.convolutions = Convolutions(task)
        self.dense = dense_layers(task.backbone, [self.convolutions.width, *task.backbone.hidden])
        self.width = task.backbone.hidden[-1]

    def forward(self, x: Tensor) -> Tensor:
        return self.dense(self.convolutions(x))  # (rows, width)


class Convolutions(nn.Module):
    """The part of f before the dense layers: convolutions or a module, then dropout. With neither, it flattens."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        backbone, shape = task.backbone, tuple(task.input_shape)
        if backbone.channels and (len(shape) != 3 or min(shape[1:]) < 2 ** len(backbone.channels)):
            raise TdgError(
                f"{len(backbone.channels)} convolutions need inputs of shape (channels, height, width), at least "
                f"{2 ** len(backbone.channels)} high and wide, not {shape}; give the backbone fewer channels"
            )
        self.layers = nn.Sequential()
        for channels in backbone.channels:
            # Pooling comes first, which leaves a quarter of the values to normalise and rectify.
            self.layers.extend([nn.Conv2d(shape[0], channels, 3, padding=1), nn.MaxPool2d(2)])
            self.layers.extend([*normalisation(backbone, channels, images=True), nn.ReLU()])
            shape = (channels, shape[1] // 2, shape[2] // 2)
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.width = math.prod(shape)
        if backbone.module is not None:
            module, self.width = own_module(backbone.module, shape)
            self.layers.append(OneRowSafe(module))
        if self.layers:
            self.layers.extend(dropout(backbone))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x).unsqueeze(-1).flatten(1)  # (rows, width), even from a module that gives one number a row


def head(task: Task) -> nn.Sequential:
    """g: from z to one logit a class, or to one value. It has neither batch norm nor dropout.

    Example:
        >>> head(tdgbench.Task("classification", (3,), ("a", "b")))(torch.ones(5, 128)).shape
        torch.Size([5, 2])
    """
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
