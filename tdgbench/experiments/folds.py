"""What a run is fitted on and scored on: one split or, for an oracle, one for each half of the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Dataset, Domain
from tdgbench.core.splits import Split, make_split
from tdgbench.errors import TdgError

# Neighbouring rows are alike, so an oracle that saw every other row would be rewarded for copying them.
ORACLE_BLOCKS = 10


@dataclass(frozen=True, eq=False)
class Fold:
    """Splits that between them test each row of one target once."""

    splits: tuple[Split, ...]
    rows: np.ndarray  # the target's row behind each of the splits' test rows, laid end to end
    checksum: str  # of the whole data set

    def losses(self, predictions: Sequence[np.ndarray]) -> np.ndarray:
        """Each target row's loss, in the target's order, from one prediction for each split."""
        losses = [split.losses(prediction) for split, prediction in zip(self.splits, predictions, strict=True)]
        return np.concatenate(losses)[np.argsort(self.rows)]


def source_count(target: int, horizon: int) -> int:
    """The sources are the first domains, up to the one that lies `horizon` domains before the target."""
    return target - horizon + 1


def make_fold(dataset: Dataset, target: int, *, horizon: int = 1, oracle: bool = False) -> Fold:
    past, future = dataset.domains[: source_count(target, horizon)], dataset.domains[target]
    ordinary, rows = make_split(dataset, target), np.arange(len(future.y))
    if not oracle:
        return Fold((ordinary if horizon == 1 else _split(dataset, past, future),), rows, ordinary.checksum)

    if len(rows) < 2:
        raise TdgError(f"domain {target} has one row, and an oracle needs two; leave out --oracle")
    odd = rows * min(ORACLE_BLOCKS, len(rows)) // len(rows) % 2 == 1
    just_before = float(np.nextafter(future.time, -np.inf))  # times must increase
    splits = []
    for tested in (odd, ~odd):
        seen = Domain(future.x[~tested], future.y[~tested], just_before)
        splits.append(_split(dataset, [*past, seen], Domain(future.x[tested], future.y[tested], future.time)))
    return Fold(tuple(splits), np.concatenate([rows[odd], rows[~odd]]), ordinary.checksum)


def _split(dataset: Dataset, sources: Sequence[Domain], tested: Domain) -> Split:
    return make_split(replace(dataset, domains=[*sources, tested]), len(sources))
