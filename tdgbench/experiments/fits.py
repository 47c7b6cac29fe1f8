"""From runs to the fits that they share, each with its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tdgbench.catalog.plugins import blaming
from tdgbench.core.data import Dataset
from tdgbench.core.method import Encoding
from tdgbench.experiments.plan import Run
from tdgbench.features.plan import fitters_for
from tdgbench.forecasting.splits import Split, checksum, oracle_split, split_at
from tdgbench.grouping import grouped


@dataclass(frozen=True, eq=False)
class Fit:
    runs: Sequence[Run]
    dataset: Dataset
    checksum: str
    split: Split


def fits_of(runs: Sequence[Run], device: str = "cpu") -> Iterator[Fit]:
    """A data set is loaded, encoded and hashed once, and a split prepared once; each only when its turn comes."""
    for recipe, on_dataset in grouped(runs, lambda run: run.dataset).items():
        with blaming(f"data set {recipe.name!r}"):
            dataset = recipe.encoded(device)
        rows_checksum = checksum(dataset)
        for (origin, encoding, reach, seen), on_split in grouped(on_dataset, _split_key).items():
            rows = dataset.domains, dataset.raw_task, fitters_for(dataset, encoding, reach)
            if seen is None:
                split = split_at(origin, sorted({run.forecast.target for run in on_split}), *rows)
            else:
                split = oracle_split(origin, seen, *rows)
            for sharing in grouped(on_split, lambda run: run.fit).values():
                yield Fit(sharing, dataset, rows_checksum, split)


def _split_key(run: Run) -> tuple[int, Encoding, int, int | None]:
    return run.forecast.origin, run.method.input_encoding, run.reach, run.forecast.target if run.oracle else None
