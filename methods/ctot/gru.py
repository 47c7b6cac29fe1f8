"""torch's GRU, with a copy for each group."""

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
    ) -> list[Tensor]:
        """The (groups, batch, width) state after each reading of x: (groups, steps, batch, inputs).

        The state is held at a step where a group is not `present`.
        """
        groups, steps, batch, _ = x.shape
        if state is None:
            state = x.new_zeros(groups, batch, self.width)

        # What the inputs add to the gates does not depend on the state, so it is computed for all steps at once.
        entered = self.entry.layers[0](x.flatten(1, 2)).unflatten(1, (steps, batch))
        entered = entered + times.view(-1, 1, 1) * self.entry.time_weight[:, None]
        sizes = [2 * self.width, self.width]  # r and u together, then n
        x_ru, x_n = (part.unbind(1) for part in entered.split(sizes, dim=-1))
        all_present = present.all(dim=0).tolist()

        states = []
        for step in reversed(range(steps)) if backwards else range(steps):
            a_ru, a_n = self.recurrence(state).split(sizes, dim=-1)
            reset, update = (x_ru[step] + a_ru).sigmoid().chunk(2, dim=-1)
            candidate = x_n[step].addcmul(reset, a_n).tanh()
            following = candidate.lerp(state, update)
            state = following if all_present[step] else following.where(present[:, step, None, None], state)
            states.append(state)
        return states
