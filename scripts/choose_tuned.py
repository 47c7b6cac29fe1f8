"""Apply the search's rule to the stored trials, and rewrite methods/tuned: python scripts/choose_tuned.py

Nothing is trained. Of the trials in results/reference/tuning, only the column `chosen` changes. Run this after a change
to the rule, or to a default or a range of a built-in method. A candidate counts only if its checks were stored and its
settings still fit the method; without such a candidate, the defaults stay.
"""

import csv
import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.registry import Registry
from tdgbench.core.data import Task
from tdgbench.experiments.tuned_settings import obstacle_to
from tdgbench.experiments.tuning.dataset_search import CHECKS
from tdgbench.grouping import grouped
from tdgbench.reports.render.csv_files import write_csv
from tdgbench.stats.confirmation import confirmed
from tdgbench.store.tuned import SHARED, Tuned, read_tuned, write_tuned

ROOT = Path(__file__).resolve().parents[1]
TRIALS = ROOT / "results" / "reference" / "tuning"
TUNED = ROOT / "methods" / "tuned"

Line = dict[str, str]


@dataclass(frozen=True)
class Candidate:
    """Settings, with the lines of their checks. A search's first candidate is its defaults."""

    trial: str
    settings: dict[str, Any]
    checks: list[Line]

    @property
    def errors(self) -> list[float]:
        return [float(line["value"] or "nan") for line in self.checks]

    @property
    def seconds(self) -> float:
        return float(np.median([float(line["cpu_seconds"] or 0) for line in self.checks]))


def read_lines(path: Path) -> list[Line]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def candidates_of(search: list[Line]) -> list[Candidate]:
    """Return the defaults, and then the other settings whose checks are among a search's lines."""
    checks = [line for line in search if line["stage"] == "check"]
    if search[0]["stage"] == SHARED:
        settings = {line["trial"]: json.loads(line["settings"]) for line in search if line["stage"] == SHARED}
        by_trial = grouped(checks, lambda line: line["trial"])
        return [Candidate(trial, settings[trial], lines) for trial, lines in by_trial.items()]
    if not checks:
        return [Candidate("0", json.loads(search[0]["settings"]), [])]
    blocks = [checks[first : first + CHECKS] for first in range(0, len(checks), CHECKS)]
    return [Candidate(lines[0]["trial"], json.loads(lines[0]["settings"]), lines) for lines in blocks]


def rivals_tried(search: list[Line]) -> int:
    """Return how many rivals of the defaults were scored on the search's checks, whether or not that was stored."""
    if search[0]["stage"] == SHARED:
        return len([line for line in search if line["stage"] == SHARED]) - 1
    return len(candidates_of(search)) - 1


def choose(search: list[Line], method: MethodEntry, task: Task) -> tuple[Candidate, Candidate]:
    """Return the search's defaults, and the candidate that the rule chooses, which may be they."""
    defaults, *rivals = candidates_of(search)
    candidates = [defaults]
    for rival in rivals:
        entry = Tuned(rival.settings, 0, 0, None, None, defaults=defaults.settings)
        if not obstacle_to(entry, method, task):
            candidates.append(rival)
    if len(candidates) == 1:
        return defaults, defaults
    errors = np.array([candidate.errors for candidate in candidates])
    seconds = [candidate.seconds for candidate in candidates]
    return defaults, candidates[confirmed(errors, seconds, rivals_tried(search))]


def score_of(candidate: Candidate, search: list[Line], dataset: str) -> float | None:
    """Return the score of the candidate's trial on one data set."""
    for line in search:
        is_on_dataset = line["stage"] == "trial" or line.get("scored_on") == dataset
        if is_on_dataset and line["trial"] == candidate.trial:
            return float(line["value"]) if line["value"] else None
    return None


def rewrite(method: MethodEntry, registry: Registry, trials: Path, tuned: Path) -> None:
    """Choose again in each of the method's searches."""
    lines = read_lines(trials / f"{method.name}.csv")
    for name, search in grouped(lines, lambda line: line["dataset"]).items():
        folder = tuned / SHARED if name == SHARED else tuned
        entries = read_tuned(folder / f"{method.name}.json")
        datasets = list(entries) if name == SHARED else [name]
        defaults, choice = choose(search, method, registry.select_datasets(datasets)[0].task)
        kept_defaults = choice is defaults
        for dataset in datasets:
            if kept_defaults and entries[dataset].kept_defaults and entries[dataset].defaults is not None:
                continue
            # An entry that keeps the defaults names no values, since it follows those of the day.
            entry = dataclasses.replace(
                entries[dataset],
                settings={} if kept_defaults else choice.settings,
                defaults={} if kept_defaults else defaults.settings,
                score=score_of(choice, search, dataset),
                kept_defaults=kept_defaults,
            )
            write_tuned(folder, method.name, dataset, entry)
        for line in search:
            is_chosen = line in choice.checks if line["stage"] == "check" else line["trial"] == choice.trial
            line["chosen"] = str(is_chosen)
    write_csv(trials / f"{method.name}.csv", [list(lines[0]), *(line.values() for line in lines)])


def main(trials: Path = TRIALS, tuned: Path = TUNED) -> None:
    registry = Registry()
    for path in sorted(trials.glob("*.csv")):
        rewrite(registry.methods[path.stem], registry, trials, tuned)


if __name__ == "__main__":
    main()
