"""The search for one method on one data set: its trials, then the checks of its finalists against the defaults."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.core.protocols import Forecast
from tdgbench.experiments.plan import Run
from tdgbench.experiments.tuning.base import FINALISTS, SEARCH_SEED, Search, SearchData, median_seconds, settings_text
from tdgbench.experiments.tuning.proposals import Proposer
from tdgbench.stats.confirmation import confirmed
from tdgbench.store.records import Record
from tdgbench.store.tuned import Tuned

CHECKS = 3  # of each finalist, and of the defaults


@dataclass(frozen=True)
class Candidate:
    """Settings that are checked, and the trial that they came from.

    The defaults come from trial 0. So does a finalist that differs from them in its read-out alone.
    """

    trial: int
    settings: dict[str, Any]


class DatasetSearch(Search):
    def __init__(self, method: MethodEntry, data: SearchData, fixed: dict[str, Any], out: Path) -> None:
        name = data.dataset.name
        super().__init__(method, name, Proposer(method, [data.dataset.task], fixed, f"{method.name} {name}"), out)
        self.data = data

    def trial_runs(self, number: int, settings: dict[str, Any]) -> list[Run]:
        run = self._run(self.data, f"trial-{number:03}", settings, Forecast(self.data.period))
        return [dataclasses.replace(run, readouts=self.proposer.readouts)]

    def newest_loss(self) -> float | None:
        score = self.data.score(self.trials[-1])
        return None if score is None else self.data.metric.loss(score)

    def check_runs(self) -> list[Run]:
        """Return each candidate's runs on the newest periods that leave it two sources, each with a new seed."""
        candidates = self._candidates()
        if len(candidates) == 1:
            return []
        oldest = min(max(2, self.method.min_sources), self.data.period)
        periods = range(self.data.period, oldest - 1, -1)
        runs = []
        for row, candidate in enumerate(candidates):
            name = "check-defaults" if row == 0 else f"check-{candidate.trial:03}"
            for check in range(CHECKS):
                forecast = Forecast(periods[check % len(periods)])
                runs.append(self._run(self.data, name, candidate.settings, forecast, SEARCH_SEED + 1 + check))
        return runs

    def entries(self, budget: int) -> dict[str, Tuned]:
        row = self._chosen_row()
        choice = self._candidates()[row]
        entry = self._entry(
            self.data,
            choice.settings,
            budget,
            score=self.data.score(self.trials[choice.trial]),
            default_score=self.data.score(self.trials[0]),
            kept_defaults=row == 0,
        )
        return {self.name: entry}

    def lines(self) -> list[dict[str, object]]:
        candidates = self._candidates()
        chosen_row = self._chosen_row()
        lines = []
        for number, [record] in enumerate(self.trials):
            lines.append(self._line("trial", number, record, number == candidates[chosen_row].trial))
        for row, records in enumerate(self._checks_by_candidate()):
            lines += [self._line("check", candidates[row].trial, record, row == chosen_row) for record in records]
        return lines

    def _candidates(self) -> list[Candidate]:
        """Return the defaults, and then the best few of the trials that beat them."""
        defaults = Candidate(0, self.method.checked(self.proposer.start))
        finalists = []
        for number in self._trials_ahead():
            [record] = self.trials[number]
            settings = record.settings | record.chosen_readout
            if settings != defaults.settings:
                finalists.append(Candidate(number, settings))
        return [defaults, *finalists[:FINALISTS]]

    def _checks_by_candidate(self) -> list[list[Record]]:
        return [self.checks[first : first + CHECKS] for first in range(0, len(self.checks), CHECKS)]

    def _chosen_row(self) -> int:
        """Return the place of the choice among the candidates."""
        checks = self._checks_by_candidate()
        if not checks:
            return 0
        errors = [[self.data.error(self.data.score([record])) for record in records] for records in checks]
        return confirmed(np.array(errors), [median_seconds(records) for records in checks])

    def _line(self, stage: str, trial: int, record: Record, is_chosen: bool) -> dict[str, object]:
        return {
            "trial": trial,
            "target": record.target,
            "seed": record.seed,
            "status": record.status,
            "value": self.data.score([record]),
            "cpu_seconds": record.cpu_seconds,
            "chosen": is_chosen,
            "settings": settings_text(record.settings | record.chosen_readout),
            "stage": stage,
        }
