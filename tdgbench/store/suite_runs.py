"""The runs that a suite asks of a method, and finding them among stored records."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tdgbench.catalog.registry import Registry
from tdgbench.store.records import Record
from tdgbench.suites import Suite


class Test(NamedTuple):
    """One of the runs that a suite asks of a method."""

    dataset: str
    protocol: str
    target: int
    horizon: int
    seed: int

    def __str__(self) -> str:
        return f"{self.dataset} (target {self.target}, horizon {self.horizon}, seed {self.seed})"


def test_of(record: Record) -> Test:
    return Test(record.dataset, record.protocol, record.target, record.horizon, record.seed)


def tests_of(suite: Suite, registry: Registry) -> list[Test]:
    return [
        Test(recipe.name, suite.protocol.name, *forecast, seed)
        for recipe in registry.select_datasets(suite.datasets)
        for forecast in recipe.forecasts(suite.protocol)
        for seed in range(suite.seeds)
    ]


def runs_among(suite: Suite, found: Mapping[Path, Sequence[Record]], registry: Registry) -> dict[Path, list[Record]]:
    """Return those of each folder's records that belong to the suite."""
    tests = set(tests_of(suite, registry))
    kept = {folder: [record for record in records if test_of(record) in tests] for folder, records in found.items()}
    return {folder: records for folder, records in kept.items() if records}
