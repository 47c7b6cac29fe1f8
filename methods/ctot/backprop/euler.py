"""`solvers.euler` and its gradient.

The backward loop over time carries only the state's gradient; each weight's gradient is one product at the end.
"""

from collections.abc import Sequence

import numpy as np
import torch

from .layers import Layer, by_step

FEW_ROWS = 8  # in a larger batch, a transposed weight is worth copying into the order in which it is read


class Euler:
    """`states` is (groups, times of the grid, batch, latent), and `inputs` the same with the columns for 1 and t."""

    def __init__(self, fields: Sequence[Sequence[Layer]], grid: np.ndarray, batch: int) -> None:
        first = fields[0][0]
        self.states, self.inputs = first.zeros(len(grid), batch, first.inputs), first.room_for_inputs(len(grid), batch)
        self.inputs[..., -1] = grid[:, None]
        self.fields = [UnrolledField(layers, self.inputs[:, :-1]) for layers in fields]
        self.state_at, self.input_at = by_step(self.states), by_step(self.inputs[..., : first.inputs])

    def forward(self, h: np.ndarray, increments: Sequence[np.ndarray]) -> None:
        self.increments = increments
        for step in range(len(self.state_at) - 1):
            self.state_at[step][:] = self.input_at[step][:] = h
            for field, increment in zip(self.fields, increments, strict=True):
                h = h + field.forward(step) * increment[step]
        self.state_at[-1][:] = self.input_at[-1][:] = h

    def backward(self, by_states: np.ndarray, by_values: Sequence[np.ndarray | None]) -> np.ndarray:
        """The gradient by h_0, from the loss's own gradients by the states and by each field's values."""
        for field in self.fields:
            field.turn_back()
        adjoint = by_states[:, -1]
        for step in reversed(range(len(self.state_at) - 1)):
            earlier = adjoint + by_states[:, step]
            for field, increment, own in zip(self.fields, self.increments, by_values, strict=True):
                by_value = adjoint * increment[step]
                earlier += field.backward(step, by_value if own is None else by_value + own[:, step])
            adjoint = earlier
        for field in self.fields:
            field.learn()
        return adjoint


class UnrolledField:
    """A ReLU network, with room at every step for each layer's inputs and its delta: the gradient at its outputs."""

    def __init__(self, layers: Sequence[Layer], inputs: np.ndarray) -> None:
        shape, last = inputs.shape[1:3], layers[-1]
        self.layers, self.values = layers, last.zeros(*shape, last.outputs)
        self.hidden = [layer.room_for_inputs(*shape) for layer in layers[1:]]
        # A hidden delta has a spare column to match the ones, since NumPy is quickest on whole rows.
        self.padded = [layer.room_for_inputs(*shape) for layer in layers[1:]]
        self.inputs = [inputs, *self.hidden]
        self.deltas = [*(delta[..., :-1] for delta in self.padded), last.zeros(*shape, last.outputs)]
        self.zeros = [layer.zeros(shape[1], layer.inputs + 1) for layer in layers[1:]]
        self.spare = [layer.zeros(shape[1], layer.inputs + 1) for layer in layers[1:]]
        self.copies = [layer.zeros(layer.outputs, layer.inputs) for layer in layers if shape[1] > FEW_ROWS]
        self.ways_back = self.copies or [layer.way_back() for layer in layers]
        self.input_at, self.delta_at = [by_step(x) for x in self.inputs], [by_step(delta) for delta in self.deltas]
        self.value_at, self.padded_at = by_step(self.values), [by_step(delta) for delta in self.padded]

    def forward(self, step: int) -> np.ndarray:
        x = self.input_at[0][step]
        for layer, following, zero in zip(self.layers, self.input_at[1:], self.zeros, strict=False):
            np.matmul(x, layer.weight, out=following[step][..., :-1])
            x = np.maximum(following[step], zero, out=following[step])  # far quicker than with the number 0
        return np.matmul(x, self.layers[-1].weight, out=self.value_at[step])

    def turn_back(self) -> None:
        for layer, copy in zip(self.layers, self.copies, strict=False):
            copy[:] = layer.way_back()
        for hidden, delta in zip(self.hidden, self.padded, strict=True):  # it starts as ReLU's slope
            torch.sign(torch.from_numpy(hidden), out=torch.from_numpy(delta))

    def backward(self, step: int, delta: np.ndarray) -> np.ndarray:
        """From the gradient by the value at `step` to that by the state."""
        self.delta_at[-1][step][:] = delta
        for depth in reversed(range(len(self.hidden))):
            np.matmul(delta, self.ways_back[depth + 1], out=self.spare[depth][..., :-1])
            self.padded_at[depth][step] *= self.spare[depth]
            delta = self.delta_at[depth][step]
        return delta @ self.ways_back[0]

    def learn(self) -> None:
        for layer, x, delta in zip(self.layers, self.inputs, self.deltas, strict=True):
            layer.learn(x, delta)
