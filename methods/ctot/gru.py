"""torch's GRU, with a copy for each group."""

import torch
from torch import Tensor, nn

from tdgbench.nn import StackedLinear

from .fields import Field


class StackedGRU(nn.Module):
    """With (a_r, a_u, a_n) = sW + b: r = σ(x_r + a_r), u = σ(x_u + a_u), n = tanh(x_n + r a_n), s ← n + u (s - n)."""

    def __init__(self, groups: int, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.entry = Field(groups, [inputs, 3 * width])  # it also reads each step's time
        self.recurrence = StackedLinear(groups, width, 3 * width)

    def forward(
        self, x: Tensor, times: Tensor, present: Tensor, state: Tensor | None = None, backwards: bool = False
    ) -> Tensor:
        """The (groups, steps, batch, width) states after each reading of x: (groups, steps, batch, inputs).

        The state is held at a step where a group is not `present`.
        """
        if state is None:
            state = x.new_zeros(x.shape[0], x.shape[2], self.width)
        entering = self.entry(x.flatten(1, 2), times.repeat_interleave(x.shape[2])[:, None]).unflatten(1, x.shape[1:3])
        steps, states = list(zip(entering.unbind(1), present.T[..., None, None], strict=True)), []
        for entered, is_present in reversed(steps) if backwards else steps:
            (x_r, x_u, x_n), (a_r, a_u, a_n) = entered.chunk(3, dim=-1), self.recurrence(state).chunk(3, dim=-1)
            candidate = x_n.addcmul((x_r + a_r).sigmoid(), a_n).tanh()
            state = candidate.lerp(state, (x_u + a_u).sigmoid()).where(is_present, state)
            states.append(state)
        return torch.stack(states, dim=1)
