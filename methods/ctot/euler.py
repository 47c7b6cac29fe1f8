"""The fast solver: Euler-Maruyama for all classes at once, on a grid through the domains' times.

The networks are so small that autograd's bookkeeping would cost more than their arithmetic. So the backward pass is
written out: the loop over time carries only the state's gradient, and each weight's gradient is one product at the end.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .fields import Field


def euler(fields: Sequence[Field], h0: Tensor, grid: Tensor, increments: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Step h ← h + Σ_k field_k(h, t) ⊙ increment_k from each time of `grid` to the next.

    `h0` is (groups, batch, latent), and each increment broadcasts to (steps, groups, batch, latent): dt for the drift,
    dW for the diffusion. Returns the state at every time of the grid, then each field's value at every step.
    """
    weights = [tensor for field in fields for layer in field.layers_at(grid[:-1]) for tensor in layer]
    return _Euler.apply([len(field.layers) for field in fields], increments, h0, *weights)


class _Euler(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, depths: list[int], increments: Sequence[Tensor], h0: Tensor, *flat: Tensor) -> Any:
        steps = len(increments[0])
        layers = _by_field(list(zip(flat[::2], flat[1::2], strict=True)), depths)
        states = h0.new_empty(steps + 1, *h0.shape)
        states[0] = h0
        # Each layer's output at every step starts as its bias, and the product is added in place.
        outputs = [[bias.expand(steps, *h0.shape[:2], -1).clone() for _, bias in field] for field in layers]
        by_step = [[output.unbind() for output in field] for field in outputs]
        h, moves = states.unbind(), [increment.unbind() for increment in increments]
        for step in range(steps):
            moved = h[step]
            for field, results, move in zip(layers, by_step, moves, strict=True):
                value = h[step]
                for depth, (weight, _) in enumerate(field):
                    value = results[depth][step].baddbmm_(value.relu_() if depth else value, weight)
                moved = torch.addcmul(moved, value, move[step], out=h[step + 1])
        ctx.depths, ctx.moves = depths, moves
        ctx.bias_shapes = _by_field([bias.shape for bias in flat[1::2]], depths)
        ctx.save_for_backward(states, *flat[::2], *(output for field in outputs for output in field))
        return states, *(field[-1] for field in outputs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, state_gradients: Tensor, *value_gradients: Tensor) -> Any:
        states, *saved = ctx.saved_tensors
        weights, outputs = _by_field(saved, ctx.depths), _by_field(saved[sum(ctx.depths) :], ctx.depths)
        transposed = [[weight.mT.contiguous() for weight in field] for field in weights]
        # The gradient at each layer's output starts as ReLU's slope there, or for the last layer as the caller's.
        deltas = [
            [*(hidden.sign() for hidden in field[:-1]), gradient.clone(memory_format=torch.contiguous_format)]
            for field, gradient in zip(outputs, value_gradients, strict=True)
        ]
        by_step = [[delta.unbind() for delta in field] for field in deltas]
        adjoint = state_gradients.clone(memory_format=torch.contiguous_format).unbind()
        for step in reversed(range(len(states) - 1)):
            adjoint[step].add_(adjoint[step + 1])
            for field, results, move in zip(transposed, by_step, ctx.moves, strict=True):
                delta = results[-1][step].addcmul_(adjoint[step + 1], move[step])
                for depth in range(len(field) - 1, 0, -1):
                    delta = results[depth - 1][step].mul_(delta.bmm(field[depth]))
                adjoint[step].baddbmm_(delta, field[0])

        gradients = []
        for field_outputs, field_deltas, shapes in zip(outputs, deltas, ctx.bias_shapes, strict=True):
            for inputs, delta, shape in zip([states[:-1], *field_outputs[:-1]], field_deltas, shapes, strict=True):
                gradients += [steps_as_rows(inputs).mT.bmm(steps_as_rows(delta)), delta.sum_to_size(shape)]
        return None, None, adjoint[0], *gradients


def _by_field(items: Sequence[Any], depths: Sequence[int]) -> list[list[Any]]:
    remaining = iter(items)
    return [[next(remaining) for _ in range(depth)] for depth in depths]


def steps_as_rows(by_step: Tensor) -> Tensor:
    return by_step.transpose(0, 1).flatten(1, 2)  # (groups, steps * batch, width)
