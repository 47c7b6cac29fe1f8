"""The search for one set of settings that a method keeps on all the data sets of a suite."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.recipes import Recipe
from tdgbench.core.protocols import Forecast
from tdgbench.errors import TdgError
from tdgbench.experiments.plan import Run
from tdgbench.experiments.tuning.cell import SEARCH_SEED
from tdgbench.experiments.tuning.proposals import Search
from tdgbench.grouping import grouped
from tdgbench.metrics import Metric
from tdgbench.stats.confirmation import confirmed
from tdgbench.store.records import Record
from tdgbench.store.tuned import Tuned


@dataclass(frozen=True)
class Ground:
    """A data set as a search may use it."""

    dataset: Recipe
    metric: Metric
    period: int  # the newest that it may see

    @property
    def forecasts(self) -> list[Forecast]:
        """The newest two periods from one fit, or the newest alone if that would leave one source."""
        origin = self.period - (2 if self.period > 2 else 1)
        return [Forecast(target, target - origin) for target in range(origin + 1, self.period + 1)]


class SharedSearch:
    def __init__(self, method: MethodEntry, grounds: Sequence[Ground], fixed: dict[str, Any], out: Path) -> None:
        tasks = [ground.dataset.task for ground in grounds]
        if any(method.defaults(task) != method.defaults(tasks[0]) for task in tasks):
            raise TdgError(f"{method.name} has other defaults on images than on tables; search the two kinds apart")
        self.method, self.folder = method, out / "tuning"
        self.grounds = {ground.dataset.name: ground for ground in grounds}
        self.search = Search(method, tasks, fixed, f"{method.name} shared", readouts=False)
        self.trials: list[dict[str, float]] = []  # mean scores by data set; NaN for a failure
        self.failed: list[Record] = []

    def next_trial(self, number: int) -> list[Run]:
        if len(self.search.trials) < number or (settings := self.search.propose()) is None:
            return []
        settings, folder = self.method.checked(settings), self.folder / f"shared-{number:03}"
        return [
            Run(self.method, ground.dataset, "validation", forecast, SEARCH_SEED, settings, folder, ground.metric)
            for ground in self.grounds.values()
            for forecast in ground.forecasts
        ]

    def add_trial(self, records: Sequence[Record]) -> None:
        ran = grouped((record for record in records if record.status != "skipped"), lambda record: record.dataset)
        scores = {name: [r.scores.get(self.grounds[name].metric.name) for r in own] for name, own in ran.items()}
        self.trials.append({name: float(np.array(own, float).mean()) for name, own in scores.items()})
        self.failed += [record for record in records if record.status == "failed"]
        errors = self._errors()
        usable = errors[-1, np.isfinite(errors).any(axis=0)]
        self.search.scores.append(float(np.log(usable).mean()) if usable.size and np.isfinite(usable).all() else None)

    def tuned(self, budget: int) -> dict[str, Tuned]:
        """The same settings for each data set; none if no trial succeeded."""
        if self.search.best is None:
            return {}
        number = confirmed(self._errors())
        settings, scores = self.method.checked(self.search.trials[number]), (self.trials[number], self.trials[0])
        return {
            name: Tuned(
                *(settings, ground.period, budget, _finite(scores[0].get(name)), _finite(scores[1].get(name))),
                *(ground.metric.name, budget, not number),
            )
            for name, ground in self.grounds.items()
        }

    def lines(self) -> list[list[object]]:
        chosen = confirmed(self._errors())
        lines: list[list[object]] = [["trial", "stage", "value", "chosen", "settings"]]
        for number, (score, settings) in enumerate(zip(self.search.scores, self.search.trials, strict=True)):
            mean_error = None if score is None else float(np.exp(score))
            lines.append([number, "shared", mean_error, number == chosen, json.dumps(settings, default=repr)])
        return lines

    def _errors(self) -> np.ndarray:
        """(trials, data sets) distances from a perfect score."""
        perfect = {name: ground.metric.perfect_score for name, ground in self.grounds.items()}
        if None in perfect.values():
            raise TdgError("a shared search compares error ratios, so its metric must say which score is `perfect`")
        errors = [[abs(score - (perfect[name] or 0)) for name, score in trial.items()] for trial in self.trials]
        return np.maximum(errors, 1e-12)


def _finite(score: float | None) -> float | None:
    return score if score is not None and np.isfinite(score) else None
