"""`StackedGRU`, reading backwards in time, and its gradient."""

import numpy as np

from .layers import Layer, as_rows, transposed

HELD = 1e4  # an update gate that is fully open keeps the old state


class Reader:
    """Its arrays are (steps, gates, groups, batch, width), so that one gate of one step is contiguous."""

    def __init__(self, entry: Layer, recurrence: Layer, present: np.ndarray, batch: int) -> None:
        self.entry, self.recurrence = entry, recurrence
        (groups, steps), width, dtype = present.shape, recurrence.inputs, entry.weight.dtype
        self.absent = np.nonzero(~present.T)
        self.gates, self.sums = np.zeros((2, steps, 3, groups, batch, width), dtype)
        self.deltas = np.zeros((steps, 4, groups, batch, width), dtype)
        self.states = np.zeros((steps + 1, groups, batch, width), dtype)  # step s leads from s + 1 to s
        self.earlier = recurrence.room_for_inputs(steps, batch)
        self.rows = entry.zeros(steps, batch, 3, width)  # the gates, as the layers have them

    def forward(self, x: np.ndarray) -> np.ndarray:
        """The last state, from (groups, steps, batch, inputs) with the columns for 1 and t."""
        self.x = x
        np.matmul(as_rows(x), self.entry.weight, out=self.rows.reshape(len(x), -1, self.entry.outputs))
        self.gates[:] = self.rows.transpose(1, 3, 0, 2, 4)
        self.gates[self.absent[0], 1, self.absent[1]] = HELD
        weight = self.weight_by_gate()
        weight, bias = weight[:, :, :-1], weight[:, :, -1:].repeat(x.shape[2], axis=2)
        state = self.states[-1]
        for gates, sums, following in zip(self.gates[::-1], self.sums[::-1], self.states[-2::-1], strict=True):
            np.add(state @ weight, bias, out=sums)
            both, candidate = gates[:2], gates[2]
            np.divide(1, 1 + np.exp(-(both + sums[:2])), out=both)  # reset and update
            np.tanh(candidate + gates[0] * sums[2], out=candidate)
            state = np.add(candidate, gates[1] * (state - candidate), out=following)
        return state

    def backward(self, adjoint: np.ndarray) -> None:
        resets, updates, candidates = self.gates.swapaxes(0, 1)
        # The derivative of a step's new state by a_r, a_u, a_n and x_n; the loop scales them by the adjoint.
        by_reset, by_update, by_sum, by_candidate = self.deltas.swapaxes(0, 1)
        closed = 1 - updates
        np.multiply(closed, 1 - candidates * candidates, out=by_candidate)
        np.multiply(by_candidate, resets, out=by_sum)
        np.multiply(by_sum * self.sums[:, 2], 1 - resets, out=by_reset)
        np.multiply((self.states[1:] - candidates) * updates, closed, out=by_update)

        way_back = transposed(self.weight_by_gate()[:, :, :-1]).copy()
        for deltas, update in zip(self.deltas, updates, strict=True):
            deltas *= adjoint
            through = deltas[:3] @ way_back
            adjoint = adjoint * update + through[0] + through[1] + through[2]

        self.earlier[..., :-1] = self.states[1:].swapaxes(0, 1)
        self.rows[:] = self.deltas[:, :3].transpose(2, 0, 3, 1, 4)
        rows = self.rows.reshape(*self.rows.shape[:3], -1)
        self.recurrence.learn(self.earlier, rows)
        self.rows[..., 2, :] = by_candidate.swapaxes(0, 1)
        self.entry.learn(self.x, rows)

    def weight_by_gate(self) -> np.ndarray:
        weight = self.recurrence.weight
        return weight.reshape(*weight.shape[:2], 3, -1).transpose(2, 0, 1, 3)  # (3, groups, width + 1, width)
