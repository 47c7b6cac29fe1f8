"""Linear layers whose weights lie in one vector, so that clipping and Adam are one call each.

A layer's bias is a further row of its weight, and its input has a column of ones to match. Time enters in the same way.
A layer is then one matrix product, and so is its gradient.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..fields import Field


class Layer:
    """With a copy for each group. Its `parts` are a weight, perhaps a bias, and perhaps a weight of time."""

    weight: np.ndarray  # (groups, inputs + 0 to 2, outputs)
    gradient: np.ndarray

    def __init__(self, *parts: Tensor) -> None:
        self.parts = parts
        self.groups, self.inputs, self.outputs = parts[0].shape

    def learn(self, x: np.ndarray, delta: np.ndarray) -> None:
        """Set the gradient, from the inputs and the gradient at the outputs."""
        np.matmul(transposed(as_rows(x)), as_rows(delta), out=self.gradient)

    def way_back(self) -> np.ndarray:
        """The matrix that takes a gradient from the outputs to the inputs."""
        return transposed(self.weight[:, : self.inputs])

    def zeros(self, *shape: int) -> np.ndarray:
        """(groups, *shape). torch aligns its memory to cache lines, which speeds up the products."""
        return torch.zeros(self.groups, *shape, dtype=self.parts[0].dtype).numpy()

    def room_for_inputs(self, *shape: int) -> np.ndarray:
        """(groups, *shape, the weight's rows), with the column of ones filled in."""
        x = self.zeros(*shape, self.weight.shape[1])
        x[..., self.inputs] = 1
        return x

    @torch.no_grad()
    def store(self) -> None:
        """Copy the weights back to their module."""
        rows = torch.from_numpy(self.weight).split([part.shape[1] for part in self.parts], dim=1)
        for part, trained in zip(self.parts, rows, strict=True):
            part.copy_(trained)


def layers_of(field: Field) -> list[Layer]:
    first, *later = field.layers
    return [Layer(first.weight, first.bias, field.time_weight), *(Layer(layer.weight, layer.bias) for layer in later)]


def joined(layers: Sequence[Layer]) -> nn.Parameter:
    """A copy of all weights as one vector on the CPU. The layers' `weight` and `gradient` become views of it."""
    blocks = [torch.cat(layer.parts, dim=1).detach().cpu() for layer in layers]
    vector = nn.Parameter(torch.cat([block.flatten() for block in blocks]))
    vector.grad, sizes = torch.zeros_like(vector), [block.numel() for block in blocks]
    views = zip(layers, blocks, vector.detach().split(sizes), vector.grad.split(sizes), strict=True)
    for layer, block, weight, gradient in views:
        layer.weight, layer.gradient = weight.view_as(block).numpy(), gradient.view_as(block).numpy()
    return vector


def transposed(x: np.ndarray) -> np.ndarray:
    return x.swapaxes(-1, -2)


def as_rows(x: np.ndarray) -> np.ndarray:
    return x.reshape(len(x), -1, x.shape[-1])  # (groups, steps * batch, width)


def by_step(x: np.ndarray) -> list[np.ndarray]:
    """Views of each step of (groups, steps, ...)."""
    return list(x.swapaxes(0, 1))
