"""Validation in time: which rows are held out, and the mixture that predicts them best."""

from collections.abc import Iterator, Sequence

import numpy as np

from tdgbench import Domain, Task

HELD_SOURCES = 2
HELD_ROWS = 500  # Where the newest sources have fewer rows than this, more sources are held out.
MOST_HELD_SHARE = 1 / 3

Split = tuple[list[Domain], list[Domain]]  # The rows to learn from, and the later ones that are held out.


def splits_in_time(sources: Sequence[Domain], seed: int) -> Iterator[Split]:
    """Yield the ways to hold out the newest rows: first whole sources, and then the end of the newest one."""
    if len(sources) > 1:
        most = max(1, round(MOST_HELD_SHARE * len(sources)))
        count = min(HELD_SOURCES, most)
        while count < most and sum(len(domain.y) for domain in sources[-count:]) < HELD_ROWS:
            count += 1
        yield list(sources[:-count]), list(sources[-count:])
    newest = sources[-1]
    if held := int(MOST_HELD_SHARE * len(newest.y)):
        # Rows of one time are shuffled, since a file may be sorted by its target.
        shuffled = np.random.default_rng(seed).permutation(len(newest.y))
        order = np.lexsort([shuffled, newest.row_times])
        yield [*sources[:-1], newest.subset(order[:-held])], [newest.subset(order[-held:])]


def greedy_picks(predictions: Sequence[np.ndarray], held_out: Sequence[Domain], task: Task, picks: int) -> np.ndarray:
    """Return how often each candidate is picked. Each pick adds the one that most lowers the error of the mean."""
    y = np.concatenate([domain.y for domain in held_out])
    sizes = np.concatenate([np.broadcast_to(domain.scale, len(domain.y)) for domain in held_out])
    counts = np.zeros(len(predictions), np.int64)
    total = np.zeros_like(predictions[0])
    for size in range(1, picks + 1):
        losses = [_loss((total + prediction) / size, y, sizes, task) for prediction in predictions]
        best = int(np.argmin(losses))
        counts[best] += 1
        total = total + predictions[best]
    return counts


def _loss(prediction: np.ndarray, y: np.ndarray, sizes: np.ndarray, task: Task) -> float:
    """Return the loss by the task's metric, or the Brier score where that metric only counts or ranks.

    `sizes` turn each row's error into the target's own units.
    """
    if task.metric == "log_loss":
        return float(-np.log(prediction[np.arange(len(y)), y].clip(1e-15)).mean())
    if task.is_classification:
        return float(np.square(prediction - np.eye(task.outputs)[y]).sum(axis=1).mean())
    errors = (prediction - y) * sizes
    if task.metric == "mae":
        return float(np.abs(errors).mean())
    return float(np.square(errors).mean())
