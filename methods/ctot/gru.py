"""torch's GRU, with a copy for each group. As in euler.py, the backward pass is written out for speed."""

from typing import Any

import torch
from torch import Tensor, nn

from tdgbench.nn import StackedLinear

from .euler import steps_as_rows
from .fields import Field


class StackedGRU(nn.Module):
    def __init__(self, groups: int, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.entry = Field(groups, [inputs, 3 * width])  # it also reads each step's time
        self.recurrence = StackedLinear(groups, width, 3 * width)

    def forward(
        self, x: Tensor, times: Tensor, present: Tensor, state: Tensor | None = None, backwards: bool = False
    ) -> Tensor:
        """The (steps, groups, batch, width) states after each reading of x: (groups, steps, batch, inputs).

        The state is held at a step where a group is not `present`.
        """
        [(weight, bias)] = self.entry.layers_at(times)
        if not present.all():  # an update gate that is fully open keeps the old state
            bias = bias + 1e4 * ~present.T[..., None, None] * (torch.arange(3 * self.width).to(x) < 2 * self.width)
        entering = bias + x.flatten(1, 2).bmm(weight).unflatten(1, x.shape[1:3]).transpose(0, 1)
        if state is None:
            state = x.new_zeros(x.shape[0], x.shape[2], self.width)
        ordered = entering.flip(0) if backwards else entering
        return _Recurrence.apply(ordered, state, self.recurrence.weight, self.recurrence.bias)


class _Recurrence(torch.autograd.Function):
    """With (a_r, a_u, a_n) = sW + b: r = σ(x_r + a_r), u = σ(x_u + a_u), n = tanh(x_n + r a_n), s ← n + u (s - n)."""

    @staticmethod
    def forward(ctx: Any, entering: Tensor, first: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        width = first.shape[-1]
        states = first.new_empty(len(entering) + 1, *first.shape)
        states[0] = first
        sums = bias.expand_as(entering).clone(memory_format=torch.contiguous_format)
        sums[..., : 2 * width] += entering[..., : 2 * width]
        candidates = entering[..., 2 * width :].clone(memory_format=torch.contiguous_format)
        gates = torch.empty_like(sums)  # a sigmoid of the whole block is quicker than one of its first two thirds
        resets, updates, _ = gates.chunk(3, dim=-1)
        steps = zip(
            states[:-1], states[1:], sums, gates, resets, updates, sums[..., 2 * width :], candidates, strict=True
        )
        for state, following, total, gate, reset, update, from_state, candidate in steps:
            torch.sigmoid(total.baddbmm_(state, weight), out=gate)
            torch.lerp(candidate.addcmul_(reset, from_state).tanh_(), state, update, out=following)
        ctx.save_for_backward(states, sums, gates, candidates, weight)
        return states[1:].clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, state_gradients: Tensor) -> Any:
        states, sums, gates, candidates, weight = ctx.saved_tensors
        width = states.shape[-1]
        resets, updates, _ = gates.chunk(3, dim=-1)
        # The derivative of a step's new state by x_n, then by a_r, a_u and a_n; the loop scales them by the adjoint.
        by_candidate = (1 - updates) * (1 - candidates.square())
        by_reset = by_candidate * sums[..., 2 * width :] * resets * (1 - resets)
        by_update = (states[:-1] - candidates) * updates * (1 - updates)
        deltas = torch.stack([by_reset, by_update, by_candidate * resets], dim=-2)  # (steps, groups, batch, 3, width)
        flat = deltas.flatten(-2)

        adjoints = torch.cat([torch.zeros_like(states[:1]), state_gradients])
        transposed = weight.mT.contiguous()
        steps = list(zip(adjoints[:-1], adjoints[1:], adjoints[1:, ..., None, :], deltas, flat, updates, strict=True))
        for earlier, adjoint, spread, delta, flat_delta, update in reversed(steps):
            delta.mul_(spread)
            earlier.addcmul_(adjoint, update).baddbmm_(flat_delta, transposed)

        entering = torch.cat([flat[..., : 2 * width], by_candidate * adjoints[1:]], dim=-1)
        rows = steps_as_rows(flat)
        return entering, adjoints[0], steps_as_rows(states[:-1]).mT.bmm(rows), rows.sum(dim=1, keepdim=True)
