"""`tune`: choose settings on the last source domains. The target takes no part in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabulate import tabulate

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.recipes import Recipe
from tdgbench.catalog.registry import Datasets, Methods, Metrics, Plugins, Registry
from tdgbench.console import say
from tdgbench.core.protocols import Horizons, Protocol
from tdgbench.errors import TdgError
from tdgbench.experiments.benchmark import DEFAULT_OUT
from tdgbench.experiments.plan import Run
from tdgbench.experiments.runner import Runner
from tdgbench.experiments.workers import is_accident
from tdgbench.lineup import methods_or_usual
from tdgbench.metrics import METRICS
from tdgbench.reports.render.csv_files import write_csv, write_runs
from tdgbench.store.folders import read_records
from tdgbench.store.locks import locked
from tdgbench.store.predictions import scored
from tdgbench.store.records import Record
from tdgbench.store.tuned import SHARED, Tuned, write_tuned
from tdgbench.suites import PAPER, all_suites, suite_given

if TYPE_CHECKING:
    from tdgbench.experiments.tuning.base import Search

DEFAULT_TRIALS = 12
MAX_TRIALS = 1000


@dataclass(frozen=True)
class Tuning:
    """What a search chose, by (method, data set). Print it for a summary."""

    chosen: dict[tuple[str, str], Tuned]
    failed: list[Record]  #: of the searches that stored nothing: no trial succeeded, or the machine failed a run

    def __str__(self) -> str:
        rows = []
        for (method, dataset), tuned in self.chosen.items():
            verdict = "the defaults stay" if tuned.kept_defaults else "clearly better"
            rows.append((method, dataset, tuned.metric, tuned.trials, tuned.default_score, tuned.score, verdict))
        table = tabulate(rows, ["method", "data set", "metric", "trials", "defaults", "chosen", ""], floatfmt=".4g")
        return f"{table}\n\nScores are on the sources that chose the settings, so they flatter them."


def tune(
    methods: Methods | None = None,
    datasets: Datasets | None = None,
    *,
    trials: int = DEFAULT_TRIALS,
    out: str | Path = DEFAULT_OUT,
    protocol: str | None = None,
    folds: int | None = None,
    horizon: Horizons | None = None,
    shared: bool = False,
    suite: str | None = None,
    metric: Metrics | None = None,
    settings: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    time_limit: float | None = None,
    strict: bool = False,
) -> Tuning:
    """Search each method's space on the last source, and check the best trials on further periods and seeds.

    The defaults stay unless a trial is clearly better in those checks.

    The sources are those of the earliest fit of `protocol`. The choices go to `out`/tuned, where `run` with the same
    `out` finds them. With `shared`, a method gets one set of settings for all the data sets, from its error ratios on
    the last two sources of each. `settings` are held fixed.

    A built-in `suite` gives the methods, data sets and protocol that are not given. The search keeps off that suite's
    final periods; on named data sets without a suite, it keeps off those of every suite. The other arguments are those
    of `run`.

    Example:
        >>> tuning = tdgbench.tune("linear", "moons", trials=2, out="mine", jobs=1)
        >>> tuning.chosen["linear", "moons"].trials
        2
    """
    # These import Optuna, which is slow to load.
    from tdgbench.experiments.tuning.base import SearchData
    from tdgbench.experiments.tuning.dataset_search import DatasetSearch
    from tdgbench.experiments.tuning.shared_search import SharedSearch

    if not 1 <= trials <= MAX_TRIALS:
        raise TdgError(f"the number of trials must be between 1 and {MAX_TRIALS}, not {trials}")
    registry = Registry(plugins)
    out = Path(out)
    # The name of a suite that is not built in only picks one of each data set's counts of final periods.
    is_built_in = suite in all_suites()
    test = suite_given(suite if is_built_in else None, protocol, folds, horizon)
    if datasets is None:
        datasets = test.datasets
    entries = _without_ablations(methods_or_usual(registry, methods, test.methods))
    recipes = registry.select_datasets(datasets)
    fixed = overrides_by_method(entries, settings or {})
    metrics = registry.select_metrics(metric, (recipe.task.kind for recipe in recipes), test.metric)

    all_data = []
    for recipe in recipes:
        period = _newest_period(recipe, test.protocol, _final_count(recipe, suite, are_named=datasets is not None))
        all_data.append(SearchData(recipe, metrics.get(recipe.task.kind) or METRICS[recipe.task.metric], period))
    searches: list[Search]
    if shared:
        searches = [SharedSearch(entry, all_data, fixed[entry.name], out) for entry in entries]
    else:
        searches = [DatasetSearch(entry, data, fixed[entry.name], out) for data in all_data for entry in entries]

    require_data = strict or (datasets is not None and not test.skips_missing)
    with Runner(out, jobs, device, scheduler, time_limit) as runner, locked(out):
        accidents = _run_searches(searches, trials, runner, require_data)
        for folder in out.glob("tuning/*-*"):
            write_runs(folder, read_records(folder)[0])
        chosen: dict[tuple[str, str], Tuned] = {}
        failed = []
        for search in searches:
            if search in accidents:
                failed += accidents[search]
            elif search.proposer.best is None:
                failed += [record for trial in search.trials for record in trial if record.status == "failed"]
            else:
                chosen |= _store_choice(search, trials, out / "tuned" / SHARED if shared else out / "tuned")
    return Tuning(chosen, failed)


def _without_ablations(methods: list[MethodEntry]) -> list[MethodEntry]:
    for method in methods:
        if method.settings_from != method.name:
            say(f"{method.name} is not searched: it takes the settings of {method.settings_from}")
    return [method for method in methods if method.settings_from == method.name]


def _final_count(dataset: Recipe, suite: str | None, are_named: bool) -> int:
    """Return how many last periods a search keeps off: those of the suite, or else the most that any suite has."""
    built_in = all_suites().get(suite or "")
    if suite is not None and (built_in is None or suite in dataset.final_periods):
        return dataset.final_count(suite)
    is_standard = not are_named if built_in is None else built_in.datasets is None
    if is_standard and PAPER in dataset.final_periods:
        return dataset.final_count(PAPER)
    return dataset.final_count()


def _newest_period(dataset: Recipe, protocol: Protocol, final_count: int) -> int:
    """Return the newest period that is a source of every tested forecast, and is not final."""
    period = min(dataset.forecasts(protocol)[0].origin, dataset.domain_count - final_count - 1)
    if period < 1:
        needed = dataset.domain_count + 1 - period
        raise TdgError(f"{dataset.name!r} has {dataset.domain_count} domains; tuning needs at least {needed}")
    return period


def _run_searches(
    searches: Sequence["Search"], trials: int, runner: Runner, require_data: bool
) -> dict["Search", list[Record]]:
    """Run the trials in rounds, and then the checks. Return the runs that the machine failed, by search.

    Such an accident says nothing about the settings. Its search stops, since without that score it could choose others.
    """
    from tdgbench.experiments.tuning.proposals import ROUND

    accidents: dict[Search, list[Record]] = {}

    def complete(batches: list[tuple["Search", list[Run]]], title: str) -> list[tuple["Search", list[Record]]]:
        all_runs = [run for _, runs in batches for run in runs]
        by_run = dict(zip(all_runs, runner.complete(all_runs, require_data=require_data, title=title), strict=True))
        finished = []
        for search, runs in batches:
            records = [scored(run.folder, [by_run[run]], [run.metric])[0] for run in runs]
            finished.append((search, records))
            if lost := [record for record in records if is_accident(record)]:
                accidents.setdefault(search, []).extend(lost)
        return [(search, records) for search, records in finished if search not in accidents]

    for first in range(0, trials, ROUND):
        end = min(first + ROUND, trials)
        batches = []
        for number in range(first, end):
            for search in searches:
                if search not in accidents and (runs := search.next_trial(number)):
                    batches.append((search, runs))
        for search, records in complete(batches, f"trials {first + 1} to {end} of {trials}"):
            search.add_trial(records)

    checks = [(search, search.check_runs()) for search in searches if search not in accidents]
    for search, records in complete(checks, "checks of the best trials"):
        search.checks = records
    return accidents


def _store_choice(search: "Search", trials: int, folder: Path) -> dict[tuple[str, str], Tuned]:
    """Write a search's choice and its evidence. Return the choice by (method, data set)."""
    method = search.method.name
    chosen = {}
    for dataset, tuned in search.entries(trials).items():
        write_tuned(folder, method, dataset, tuned)
        chosen[method, dataset] = tuned
    lines = search.lines()
    header = list(dict.fromkeys(column for line in lines for column in line))
    rows = [[line.get(column) for column in header] for line in lines]
    write_csv(search.folder / "trials" / method / f"{search.name}.csv", [header, *rows])
    return chosen
