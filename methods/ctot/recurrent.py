"""The dynamics of the RNN+OT ablation: a recurrent network that predicts each trajectory's next point."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from .config import DynamicsConfig
from .dynamics import MAX_TIME, MAX_WIDTH, Log, Trajectories
from .fields import xavier_linear
from .gru import StackedGRU
from .stand_ins import stand_ins


class RecurrentDynamics(nn.Module):
    """It moves in whole mean gaps, so a time is rounded to the nearest."""

    state: Tensor
    latest: Tensor

    def __init__(self, groups: int, size: int, count: int, times: Sequence[float], config: DynamicsConfig) -> None:
        super().__init__()
        self.times, self.config = times, config
        width = min(size, MAX_WIDTH)
        self.reader = StackedGRU(groups, size, width)
        self.decoder = xavier_linear(groups, width, size)
        # For each group, `count` stand-ins for where a trajectory ends, and for the reader's state there.
        self.register_buffer("latest", torch.zeros(groups, count, size))
        self.register_buffer("state", torch.zeros(groups, count, width))

    def objective(self, trajectories: Trajectories, interpolation: None, log: Log) -> Callable[[], Tensor]:
        batches = trajectories.batches(self.config.batch_size)

        def loss() -> Tensor:
            points = next(batches)
            states = self.reader(points[:, :-1], points.new_tensor(self.times[:-1]), trajectories.present[:, :-1])
            predicted = self.decoder(torch.cat(states, dim=1)).unflatten(1, (len(states), -1))
            return trajectories.mean_square(predicted - points[:, 1:], first=1)

        return loss

    @torch.no_grad()
    def remember(self, trajectories: Trajectories, generator: np.random.Generator) -> None:
        """Keep stand-ins for the trajectories' ends. A group with too few rows for that keeps zeros."""
        groups, count, size = self.latest.shape
        points = next(trajectories.batches(groups * count))
        states = self.reader(points, points.new_tensor(self.times), trajectories.present)[-1]
        for group, ends in enumerate(torch.cat([points[:, -1], states], dim=-1).cpu().numpy()):
            # Many trajectories can end in one row, which must count once in a cell.
            _, distinct, places = np.unique(ends[:, :size], axis=0, return_index=True, return_inverse=True)
            generated = stand_ins(ends[distinct], generator)
            if len(generated):
                kept = points.new_tensor(generated[places.ravel()])
                self.latest[group] = kept[:, :size]
                self.state[group] = kept[:, size:]

    def sample(self, times: Sequence[float], count: int, generator: torch.Generator) -> Tensor:
        return torch.stack([self._points_at(min(time, MAX_TIME)) for time in times], dim=1)

    def _points_at(self, time: float) -> Tensor:
        gap, state, points = self.times[0], self.state, self.latest
        present = state.new_ones(len(state), 1, dtype=torch.bool)
        for step in range(1, round((time - self.times[-1]) / gap) + 1):
            points = self.decoder(state)
            now = points.new_tensor([self.times[-1] + step * gap])
            state = self.reader(points[:, None], now, present, state)[0]
        return points
