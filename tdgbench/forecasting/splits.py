"""Splits: the sources up to an origin and the later periods' inputs, through features fitted on those sources."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.errors import TdgError
from tdgbench.features.steps import Features, Fitter
from tdgbench.hashing import digest
from tdgbench.options import option

# Neighbouring rows are alike, so an oracle that saw every other row would be rewarded for copying them.
ORACLE_BLOCKS = 10

Answer = TypeVar("Answer")
# It learns from the sources, and returns what predicts later rows.
Learner = Callable[[Sequence[Domain], Task], Callable[[Domain], Answer]]


@dataclass(frozen=True, eq=False)
class Problem:
    """What one fit needs. It goes to a worker process, so the tested periods' labels are not in it."""

    sources: tuple[Domain, ...]
    task: Task
    tested: dict[int, Domain]  # by the period's index

    def forecasts(self, learn: Learner[Answer]) -> Iterator[tuple[int, Answer]]:
        """Learns at once, and predicts each tested period as the result is iterated."""
        predict = learn(self.sources, self.task)
        return ((target, predict(rows)) for target, rows in self.tested.items())


@dataclass(frozen=True, eq=False)
class Split:
    """One problem or, for an oracle, one for each half of the target."""

    problems: tuple[Problem, ...]
    features: tuple[Features, ...]
    order: np.ndarray | slice  # puts the problems' tested rows, laid end to end, back in the target's order

    def restored(self, target: int, predictions: Sequence[np.ndarray]) -> np.ndarray:
        """One period's prediction in the data set's own terms, from one for each problem."""
        parts = zip(self.features, self.problems, predictions, strict=True)
        restored = [features.restored(prediction, problem.tested[target]) for features, problem, prediction in parts]
        return np.concatenate(restored)[self.order]


def split_at(
    origin: int,
    targets: Iterable[int],
    domains: Sequence[Domain],
    task: Task,
    fitters: Sequence[Fitter],
    first_source: int = 0,
) -> Split:
    """Return the split whose sources run from `first_source` to `origin`. No step sees a domain before them."""
    future = {target: domains[target] for target in targets}
    problem, features = _problem(domains[first_source : origin + 1], future, task, fitters)
    return Split((problem,), (features,), slice(None))


def oracle_split(origin: int, target: int, domains: Sequence[Domain], task: Task, fitters: Sequence[Fitter]) -> Split:
    """Each half of the target is predicted from the sources and the other half."""
    future = domains[target]
    rows = np.arange(len(future.y))
    groups = rows if future.groups is None else future.groups
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    if len(firsts) < 2:
        unit = "row" if future.groups is None else "group of rows"
        raise TdgError(f"domain {target} has one {unit}, and an oracle needs two; leave out {option('oracle')}")
    place = firsts.argsort().argsort()[group]  # of each row's group, in order of appearance
    odd = place * min(ORACLE_BLOCKS, len(firsts)) // len(firsts) % 2 == 1
    just_before = float(np.nextafter(future.time, -np.inf))  # times must increase
    halves = []
    for tested in (odd, ~odd):
        sources = [*domains[: origin + 1], replace(future.subset(~tested), time=just_before)]
        halves.append(_problem(sources, {target: future.subset(tested)}, task, fitters))
    problems, features = zip(*halves, strict=True)
    return Split(problems, features, np.argsort(np.concatenate([rows[odd], rows[~odd]])))


def checksum(dataset: Dataset) -> str:
    """Of all the rows, in single precision so that machines agree on generated data."""

    def of(domain: Domain) -> str:
        texts = [list(cells) for cells in domain.texts.values()]
        return digest(domain.x.astype(np.float32), domain.y.astype(np.float32), float(domain.time), *texts)

    with np.errstate(over="ignore"):
        return digest(list(map(of, dataset.domains)))


def _problem(
    past: Sequence[Domain], future: Mapping[int, Domain], task: Task, fitters: Sequence[Fitter]
) -> tuple[Problem, Features]:
    features, sources, task = Features.fitted(fitters, [replace(d, time=float(d.time)) for d in past], task)
    tested = {index: features.apply(replace(rows, time=float(rows.time))) for index, rows in future.items()}
    return Problem(tuple(sources), task, tested), features
