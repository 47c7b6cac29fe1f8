"""The search for one method on one data set: its trials, then the checks of its finalists against the defaults."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.recipes import Recipe
from tdgbench.core.protocols import Forecast
from tdgbench.experiments.plan import MAX_SEEDS, Run
from tdgbench.experiments.tuning.proposals import Search
from tdgbench.metrics import Metric
from tdgbench.stats.confirmation import confirmed
from tdgbench.store.records import Record
from tdgbench.store.tuned import Tuned

SEARCH_SEED = MAX_SEEDS  # beyond the seeds 0..N-1 of any reported run
FINALISTS, CHECKS = 3, 3
DEFAULTS = "defaults"


@dataclass(frozen=True)
class Finalist:
    trial: int | None  # None for the defaults, without a choice of read-out
    settings: dict[str, Any]


class Cell:
    def __init__(
        self, method: MethodEntry, dataset: Recipe, metric: Metric, fixed: dict[str, Any], period: int, out: Path
    ) -> None:
        """`period` is the newest one that the search may see, and scores the trials."""
        self.method, self.dataset, self.metric, self.period, self.folder = (
            method,
            dataset,
            metric,
            period,
            out / "tuning",
        )
        self.search = Search(method, [dataset.task], fixed, f"{method.name} {dataset.name}")
        self.trials: list[Record] = []
        self.checks: list[Record] = []  # of each finalist in turn

    def next_trial(self, number: int) -> list[Run]:
        """None once the space holds nothing new."""
        if len(self.search.trials) < number or (settings := self.search.propose()) is None:
            return []
        return [self._run(f"trial-{number:03}", settings, self.period, SEARCH_SEED, self.search.readouts)]

    def add_trial(self, records: Sequence[Record]) -> None:
        self.trials += records
        self.search.scores += map(self._loss, records)

    def finalists(self) -> list[Finalist]:
        """The defaults, and the best few of the trials that beat them."""
        defaults, losses = Finalist(None, self.method.checked(self.search.start)), self.search.scores
        bar = np.inf if losses[0] is None else losses[0]
        ahead = sorted((loss, n) for n, loss in enumerate(losses) if loss is not None and (loss < bar or not n))
        found = [Finalist(n, self.trials[n].settings | self.trials[n].chosen_readout) for _, n in ahead]
        return [defaults, *[finalist for finalist in found if finalist.settings != defaults.settings][:FINALISTS]]

    def check_runs(self) -> list[Run]:
        """Each finalist on the newest periods that leave it two sources, each time with a new seed."""
        if len(finalists := self.finalists()) < 2:
            return []
        periods = list(range(self.period, max(2, self.method.min_sources) - 1, -1)) or [self.period]
        return [
            self._run(
                f"check-{DEFAULTS if f.trial is None else f'{f.trial:03}'}", f.settings, period, SEARCH_SEED + 1 + n
            )
            for f in finalists
            for n, period in enumerate(np.resize(periods, CHECKS).tolist())
        ]

    def choice(self) -> Finalist:
        if not self.checks:
            return self.finalists()[0]
        return self.finalists()[confirmed(np.array(list(map(self._loss, self.checks)), float).reshape(-1, CHECKS))]

    def tuned(self, budget: int) -> Tuned | None:
        """None if no trial succeeded."""
        if self.search.best is None:
            return None
        choice = self.choice()
        score, default = self._score(self.trials[choice.trial or 0]), self._score(self.trials[0])
        looks = budget * max(1, len(self.search.readouts))
        return Tuned(
            choice.settings, self.period, budget, score, default, self.metric.name, looks, choice.trial is None
        )

    def lines(self) -> list[list[object]]:
        """For a CSV file: each trial, then each check."""
        chosen = self.choice().trial
        checked = [finalist.trial for finalist in self.finalists() for _ in range(CHECKS)]
        runs = [("trial", n, record, n == (chosen or 0)) for n, record in enumerate(self.trials)]
        runs += [("check", n or 0, record, n == chosen) for n, record in zip(checked, self.checks, strict=False)]
        lines: list[list[object]] = [
            ["trial", "target", "seed", "status", "value", "cpu_seconds", "chosen", "settings", "stage"]
        ]
        for stage, number, r, is_chosen in runs:
            settings = json.dumps(r.settings | r.chosen_readout, default=repr)
            lines.append(
                [number, r.target, r.seed, r.status, self._score(r), r.cpu_seconds, is_chosen, settings, stage]
            )
        return lines

    def _run(self, name: str, settings: dict[str, Any], period: int, seed: int, readouts: tuple = ()) -> Run:
        test = (self.method, self.dataset, "validation", Forecast(period), seed)
        return Run(*test, self.method.checked(settings), self.folder / name, self.metric, readouts=readouts)

    def _score(self, record: Record) -> float | None:
        return record.scores.get(self.metric.name)

    def _loss(self, record: Record) -> float | None:
        return None if (score := self._score(record)) is None else self.metric.loss(score)
