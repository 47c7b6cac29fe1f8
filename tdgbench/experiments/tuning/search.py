"""`tune`: choose settings on the last source domain. The target takes no part in it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabulate import tabulate

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.recipes import Recipe
from tdgbench.catalog.registry import Datasets, Methods, Metrics, Plugins, Registry
from tdgbench.console import say
from tdgbench.core.protocols import Forecast
from tdgbench.errors import TdgError
from tdgbench.experiments.benchmark import DEFAULT_OUT
from tdgbench.experiments.plan import MAX_SEEDS, Run
from tdgbench.experiments.runner import Runner
from tdgbench.metrics import METRICS, Metric
from tdgbench.reports.runs import write_csv, write_runs
from tdgbench.store.folders import read_records
from tdgbench.store.predictions import scored
from tdgbench.store.records import Record
from tdgbench.store.tuned import Tuned, write_tuned

if TYPE_CHECKING:
    from tdgbench.experiments.tuning.proposals import Search

DEFAULT_TRIALS = 12
MAX_TRIALS = 1000
SEARCH_SEED = MAX_SEEDS  # beyond the seeds 0..N-1 of any reported run


@dataclass(frozen=True)
class Tuning:
    """What a search chose, by (method, data set). Print it for a summary."""

    chosen: dict[tuple[str, str], Tuned]
    failed: list[Record]  # of the searches in which no trial succeeded

    def __str__(self) -> str:
        rows = [
            (*cell, tuned.metric, tuned.trials, tuned.default_score, tuned.score) for cell, tuned in self.chosen.items()
        ]
        table = tabulate(rows, ["method", "data set", "metric", "trials", "defaults", "chosen"], floatfmt=".4g")
        return f"{table}\n\nScores are on the last source domain, which chose the settings, so they flatter them."


@dataclass(frozen=True, eq=False)
class _Cell:
    method: MethodEntry
    dataset: Recipe
    metric: Metric
    search: "Search"
    records: list[Record] = field(default_factory=list)

    def score(self, trial: int) -> float | None:
        return self.records[trial].scores.get(self.metric.name)


def tune(
    methods: Methods | None = None,
    datasets: Datasets | None = None,
    *,
    trials: int = DEFAULT_TRIALS,
    out: str | Path = DEFAULT_OUT,
    metric: Metrics | None = None,
    settings: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    strict: bool = False,
) -> Tuning:
    """Search each method's space: fit on all sources but the last, and score on the last.

    The choices go to `out`/tuned, where `run` with the same `out` finds them and refits on all sources. `settings` are
    held fixed. The other arguments are those of `run`.
    """
    from tdgbench.experiments.tuning.proposals import ROUND, Search  # imports Optuna

    if not 1 <= trials <= MAX_TRIALS:
        raise TdgError(f"the number of trials must be between 1 and {MAX_TRIALS}, not {trials}")
    registry, out = Registry(plugins), Path(out)
    entries = _with_own_settings(registry.select_methods(methods))
    fixed = overrides_by_method(entries, settings or {})
    recipes, cells = registry.select_datasets(datasets), []
    metrics = registry.select_metrics(metric, (recipe.task.kind for recipe in recipes))
    for dataset in recipes:
        if dataset.domain_count < 3:
            raise TdgError(f"{dataset.name!r} has {dataset.domain_count} domains; tuning needs at least 3")
        scorer = metrics.get(dataset.task.kind) or METRICS[dataset.task.metric]
        cells += [
            _Cell(
                entry, dataset, scorer, Search(entry, dataset.task, fixed[entry.name], f"{entry.name} {dataset.name}")
            )
            for entry in entries
        ]

    with Runner(out, jobs, device, scheduler) as runner:
        for first in range(0, trials, ROUND):
            numbers = range(first, min(first + ROUND, trials))
            planned = [(cell, run) for number in numbers for cell in cells if (run := _next_trial(cell, number, out))]
            planned.sort(key=lambda pair: (pair[0].dataset.order, pair[0].dataset.name))
            title = f"trials {numbers[0] + 1} to {numbers[-1] + 1} of {trials}"
            runs = [run for _, run in planned]
            records = runner.complete(runs, require_data=strict or datasets is not None, title=title)
            for (cell, run), record in zip(planned, records, strict=True):
                cell.records.extend(scored(run.folder, [record], [cell.metric]))
                score = cell.score(-1)
                cell.search.scores.append(None if score is None else cell.metric.loss(score))
    return _conclude(cells, trials, out)


def _with_own_settings(methods: list[MethodEntry]) -> list[MethodEntry]:
    for method in methods:
        if method.settings_from != method.name:
            say(f"{method.name} is not searched: it takes the settings of {method.settings_from}")
    return [method for method in methods if method.settings_from == method.name]


def _next_trial(cell: _Cell, number: int, out: Path) -> Run | None:
    if len(cell.search.trials) < number or (settings := cell.search.propose()) is None:
        return None
    folder, last_source = out / "tuning" / f"trial-{number:03}", cell.dataset.domain_count - 2
    checked = cell.method.checked(settings)
    return Run(
        cell.method,
        cell.dataset,
        "validation",
        Forecast(last_source),
        SEARCH_SEED,
        checked,
        folder,
        cell.metric,
        readouts=cell.search.readouts,
    )


def _conclude(cells: list[_Cell], trials: int, out: Path) -> Tuning:
    chosen, failed = {}, []
    for cell in cells:
        if cell.search.best is None:
            failed += [record for record in cell.records if record.status == "failed"]
            continue
        best, score = cell.records[cell.search.best], cell.score(cell.search.best)
        assert score is not None
        settings = best.settings | best.chosen_readout
        tuned = Tuned(settings, best.target, trials, score, cell.score(0), cell.metric.name)
        write_tuned(out / "tuned", cell.method.name, cell.dataset.name, tuned)
        _write_trials(out / "tuning" / "trials" / cell.method.name / f"{cell.dataset.name}.csv", cell)
        chosen[cell.method.name, cell.dataset.name] = tuned
    for folder in out.glob("tuning/trial-*"):
        write_runs(folder, read_records(folder)[0])
    return Tuning(chosen, failed)


def _write_trials(path: Path, cell: _Cell) -> None:
    rows: list[list[object]] = [["trial", "target", "seed", "status", "value", "cpu_seconds", "chosen", "settings"]]
    for number, r in enumerate(cell.records):
        settings = json.dumps(r.settings | r.chosen_readout, default=repr)
        rows.append(
            [
                number,
                r.target,
                r.seed,
                r.status,
                cell.score(number),
                r.cpu_seconds,
                number == cell.search.best,
                settings,
            ]
        )
    write_csv(path, rows)
