"""The tests of the leaderboard: what a method must be run on to stand beside the reference results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tdgbench.catalog.registry import Registry
from tdgbench.core.protocols import Protocol
from tdgbench.errors import unknown
from tdgbench.lineup import SERIES_BASELINE, SUITE_BASELINE, USUAL_BASELINE
from tdgbench.store.records import Record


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


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    description: str
    datasets: str | None  # as `run` takes them
    protocol: Protocol
    seeds: int
    folder: str  # of its results, below the reference results
    baseline: str

    def tests(self, registry: Registry) -> list[Test]:
        return [
            Test(recipe.name, self.protocol.name, *forecast, seed)
            for recipe in registry.select_datasets(self.datasets)
            for forecast in recipe.forecasts(self.protocol)
            for seed in range(self.seeds)
        ]

    def runs_among(self, found: Mapping[Path, Sequence[Record]], registry: Registry) -> dict[Path, list[Record]]:
        """Those of each folder's records that belong to this suite."""
        tests = set(self.tests(registry))
        kept = {place: [record for record in own if test_of(record) in tests] for place, own in found.items()}
        return {place: own for place, own in kept.items() if own}


SUITES = {
    suite.name: suite
    for suite in (
        Suite(
            "drift",
            "Drift",
            "Twelve real tables that change over time, tested on their last four periods.",
            "drift",
            Protocol("rolling", 4, (1, 2, 3)),
            seeds=1,
            folder="drift",
            baseline=SUITE_BASELINE,
        ),
        Suite(
            "panel",
            "Panel",
            "Nine real tables of shops, places or people, in which every method gets each series’ history.",
            "panel",
            Protocol("rolling", 6, (1, 3)),
            seeds=1,
            folder="panel",
            baseline=SERIES_BASELINE,
        ),
        Suite(
            "wild",
            "Wild",
            "Five real data sets of text and images, read by pretrained encoders.",
            "wild",
            Protocol("rolling", 4),
            seeds=1,
            folder="wild",
            baseline=USUAL_BASELINE,
        ),
        Suite(
            "standard",
            "Standard",
            "The seven data sets of the CTOT paper, tested on their last period.",
            None,
            Protocol("paper"),
            seeds=5,
            folder="",
            baseline=USUAL_BASELINE,
        ),
        Suite(
            "huffpost-fixed",
            "HuffPost, fixed",
            "News headlines: one fit to the end of 2015, tested on 2016, 2017 and 2018, as in Wild-Time’s Eval-Fix.",
            "huffpost-yearly",
            Protocol("fixed"),
            seeds=3,
            folder="wild/fixed",
            baseline=USUAL_BASELINE,
        ),
    )
}


def suite_named(name: str) -> Suite:
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[name]
