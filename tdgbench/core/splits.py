"""Splits: the sources up to an origin and the later periods' inputs, prepared for a method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.core.method import Encoding
from tdgbench.core.preprocessing import Preprocessing, prepare
from tdgbench.errors import TdgError
from tdgbench.storage import digest

# Neighbouring rows are alike, so an oracle that saw every other row would be rewarded for copying them.
ORACLE_BLOCKS = 10


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """Rows to predict."""

    x: np.ndarray
    time: float
    times: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    """What one fit needs. It goes to a worker process, so the tested periods' labels are not in it."""

    sources: tuple[Domain, ...]
    task: Task
    tested: dict[int, Unlabelled]  # by the period's index


@dataclass(frozen=True, eq=False)
class Split:
    """One problem or, for an oracle, one for each half of the target."""

    problems: tuple[Problem, ...]
    preprocessings: tuple[Preprocessing, ...]
    classes: int  # of the data set; the sources may have fewer
    order: np.ndarray | slice  # puts the problems' tested rows, laid end to end, back in the target's order

    def restored(self, predictions: Sequence[np.ndarray]) -> np.ndarray:
        """One period's prediction in the data set's own terms, from one for each problem."""
        pairs = zip(self.preprocessings, predictions, strict=True)
        return np.concatenate([fitted.restored(prediction, self.classes) for fitted, prediction in pairs])[self.order]


def make_split(dataset: Dataset, origin: int, targets: Sequence[int], encoding: Encoding = "numbers") -> Split:
    tested = {target: dataset.domains[target] for target in targets}
    problem, preprocessing = _problem(dataset, dataset.domains[: origin + 1], tested, encoding)
    return Split((problem,), (preprocessing,), dataset.task.outputs, slice(None))


def make_oracle_split(dataset: Dataset, origin: int, target: int, encoding: Encoding = "numbers") -> Split:
    """Each half of the target is predicted from the sources and the other half."""
    future = dataset.domains[target]
    rows = np.arange(len(future.y))
    if len(rows) < 2:
        raise TdgError(f"domain {target} has one row, and an oracle needs two; leave out --oracle")
    odd = rows * min(ORACLE_BLOCKS, len(rows)) // len(rows) % 2 == 1
    just_before = float(np.nextafter(future.time, -np.inf))  # times must increase
    halves = []
    for tested in (odd, ~odd):
        sources = [*dataset.domains[: origin + 1], replace(future.subset(~tested), time=just_before)]
        halves.append(_problem(dataset, sources, {target: future.subset(tested)}, encoding))
    problems, preprocessings = zip(*halves, strict=True)
    return Split(problems, preprocessings, dataset.task.outputs, np.argsort(np.concatenate([rows[odd], rows[~odd]])))


def checksum(dataset: Dataset) -> str:
    """Of all the rows, in single precision so that machines agree on generated data."""
    with np.errstate(over="ignore"):
        return digest([digest(d.x.astype(np.float32), d.y.astype(np.float32), float(d.time)) for d in dataset.domains])


def _problem(
    dataset: Dataset, past: Sequence[Domain], future: Mapping[int, Domain], encoding: Encoding
) -> tuple[Problem, Preprocessing]:
    preprocessing, sources = prepare(dataset, past, encoding)
    tested = {index: Unlabelled(preprocessing.inputs(d.x), float(d.time), d.times) for index, d in future.items()}
    return Problem(tuple(sources), preprocessing.task(dataset), tested), preprocessing
