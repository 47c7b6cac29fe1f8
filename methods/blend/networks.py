"""Blend's two networks. One has a long memory and follows a trend; its copy is fine-tuned on the newest rows.

On anchored history there is only the first, held back more firmly: the smoothing has dealt with time, and what is
left is mostly noise.
"""

import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from tdgbench import State, Task
from tdgbench.nn import absolute_loss, load_weights, minimise, task_loss, weights_of

from .._parts import joined, part
from .._pooled import Pooled
from .._trees import rarity
from ..trend_trees.cycles import waves
from ..trend_trees.levels import damped
from ..trend_trees.scales import Columns, Link

WIDTH = 128
FREQUENCIES = 4  # for each number
MOST_EMBEDDED = 40  # numbers; a wider table is read as it is
BATCH_ROWS = 256
LEARNING_RATE, FINE_RATE, WEIGHT_DECAY = 5e-3, 1.5e-3, 1e-4
ANCHORED_DECAY = 5e-3
ANCHORED_ROWS, FEWEST_STEPS = 40_000, 20  # with fewer rows, it takes fewer steps in proportion
SHORT_MEMORY = 0.5  # periods, on the rows' own times
CHUNK_ROWS = 4096


class Network(nn.Module):
    """An MLP on categories' embeddings and numbers' periodic ones (Gorishniy et al., NeurIPS 2022), and the time."""

    def __init__(self, columns: Columns, times: int, outputs: int, embeds: bool) -> None:
        super().__init__()
        numbers = len(columns.numeric)
        self.frequencies = nn.Parameter(torch.randn(numbers, FREQUENCIES * (embeds and numbers <= MOST_EMBEDDED)))
        self.first = nn.Linear(numbers + 2 * self.frequencies.numel() + times, WIDTH)
        self.categories = nn.Parameter(0.1 * torch.randn(int(columns.sizes.sum()), WIDTH))
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))

    def forward(self, numbers: Tensor, codes: Tensor, times: Tensor) -> Tensor:
        angles = (numbers[:, :, None] * self.frequencies).flatten(1)
        hidden = self.first(torch.cat([numbers, times, 0.5 * angles.sin(), 0.5 * angles.cos()], dim=1))
        if codes.shape[1]:
            hidden = hidden + nn.functional.embedding_bag(codes, self.categories, mode="sum")
        return self.rest(hidden)


@dataclass(eq=False)
class Networks:
    task: Task
    columns: Columns
    link: Link
    clock: np.ndarray  # (3,): the last source's position, the memory in periods, and the cycle's length or 0
    device: str

    def __post_init__(self) -> None:
        self.follows_time = not self.task.is_anchored
        time_inputs = 3 if self.clock[2] else 1
        self.long = Network(self.columns, time_inputs, self.task.outputs, embeds=self.follows_time).to(self.device)
        self.short = copy.deepcopy(self.long)
        self.origin = float(self.clock[0])

    @property
    def names(self) -> list[str]:
        """How the explanation calls each of the answers that `predict` returns."""
        if self.follows_time:
            return ["a network that follows trends", "a network tuned to the newest rows"]
        return ["a network on the history"]

    def widened(self, first: int, count: int) -> Self:
        """Untrained, for an x that has `count` more numbers, which are scaled already."""
        more = {"numeric": first + np.arange(count), "mean": np.zeros(count), "deviation": np.ones(count)}
        columns = replace(self.columns, **{name: np.append(getattr(self.columns, name), more[name]) for name in more})
        return replace(self, columns=columns)

    def learn(self, rows: Pooled, steps: int, fine_steps: int) -> None:
        """Go on from the weights so far, with `rows` as all that is known."""
        self.origin = rows.now
        if not self.follows_time:
            steps = max(min(steps, FEWEST_STEPS), round(steps * min(len(rows) / ANCHORED_ROWS, 1)))
            self._train(self.long, rows.recent(self.clock[1]), steps, LEARNING_RATE, ANCHORED_DECAY)
            return
        decay = WEIGHT_DECAY * rarity(rows.y, self.task)
        self._train(self.long, rows.recent(self.clock[1]), steps, LEARNING_RATE, decay)
        self.short = copy.deepcopy(self.long)
        newest = replace(rows, weights=rows.weights * 0.5 ** ((rows.moments.max() - rows.moments) / SHORT_MEMORY))
        self._train(self.short, newest, fine_steps, FINE_RATE, decay)

    @torch.no_grad()
    def predict(self, x: np.ndarray, positions: np.ndarray) -> list[np.ndarray]:
        """The long memory's answers, and the short one's, for which a trend stops at the origin."""
        answers, ahead = [], positions.clip(-0.5) - self.origin
        chunks = [slice(start, start + CHUNK_ROWS) for start in range(0, max(len(x), 1), CHUNK_ROWS)]
        networks = [(self.long, ahead)]
        if self.follows_time:
            networks.append((self.short, ahead.clip(max=0)))
        for network, followed in networks:
            inputs = (self._inputs(x[rows], followed[rows], positions[rows]) for rows in chunks)
            outputs = torch.cat([network(*own) for own in inputs]).double().cpu()
            is_classification = self.task.is_classification
            answers.append(
                outputs.softmax(1).numpy() if is_classification else self.link.inverse(outputs[:, 0].numpy())
            )
        return answers

    def export_state(self) -> State:
        parts = {"columns": dict(vars(self.columns)), "link": dict(vars(self.link)), "time": {"clock": self.clock}}
        parts |= {"long": weights_of(self.long), "short": weights_of(self.short)}
        return joined({name: State(arrays) for name, arrays in parts.items()})

    @classmethod
    def from_state(cls, state: State, task: Task, device: str) -> Self:
        columns, link = Columns(**part(state, "columns").arrays), Link(**part(state, "link").arrays)
        networks = cls(task, columns, link, part(state, "time").arrays["clock"], device)
        load_weights(networks.long, part(state, "long").arrays)
        load_weights(networks.short, part(state, "short").arrays)
        return networks

    def _train(self, network: Network, rows: Pooled, steps: int, rate: float, decay: float) -> None:
        """Rows are drawn in proportion to their weights, and only those drawn are encoded."""
        shares = rows.weights.cumsum() / rows.weights.sum()
        drawn = shares.searchsorted(torch.rand(steps * BATCH_ROWS, dtype=torch.float64).numpy()).clip(max=len(rows) - 1)
        used, places = np.unique(drawn, return_inverse=True)
        rows, indices = rows[used], iter(torch.as_tensor(places, device=self.device).view(steps, BATCH_ROWS))
        inputs = self._inputs(rows.x, rows.periods - self.origin, rows.periods)
        kind = torch.int64 if self.task.is_classification else torch.float32
        y = torch.as_tensor(self.link.forward(rows.y), dtype=kind, device=self.device)
        loss = absolute_loss if self.task.metric == "mae" else task_loss

        def batch_loss() -> Tensor:
            batch = next(indices)
            return loss(network(*(tensor[batch] for tensor in inputs)), y[batch])

        minimise(batch_loss, network.parameters(), steps, rate, decay)

    def _inputs(self, x: np.ndarray, ahead: np.ndarray, periods: np.ndarray) -> list[Tensor]:
        last, memory, cycle = self.clock
        times = np.column_stack([(self.origin - last + damped(ahead)) / memory, waves(periods, cycle)])
        if not self.follows_time:
            times = np.zeros_like(times)
        arrays = (self.columns.numbers(x), self.columns.codes(x), times.astype(np.float32))
        return [torch.as_tensor(np.ascontiguousarray(array), device=self.device) for array in arrays]
