"""`tune`: choose settings on the last source domains. The target takes no part in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tabulate import tabulate

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.recipes import PAPER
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

if TYPE_CHECKING:
    from tdgbench.experiments.tuning.cell import Cell
    from tdgbench.experiments.tuning.shared import SharedSearch

DEFAULT_TRIALS = 12
MAX_TRIALS = 1000
Searching = TypeVar("Searching", bound="Cell | SharedSearch")


@dataclass(frozen=True)
class Tuning:
    """What a search chose, by (method, data set). Print it for a summary."""

    chosen: dict[tuple[str, str], Tuned]
    failed: list[Record]  #: of the searches that stored nothing: no trial succeeded, or a worker died

    def __str__(self) -> str:
        rows = [
            (
                *cell,
                t.metric,
                t.trials,
                t.default_score,
                t.score,
                "the defaults stay" if t.kept_defaults else "confirmed",
            )
            for cell, t in self.chosen.items()
        ]
        table = tabulate(rows, ["method", "data set", "metric", "trials", "defaults", "chosen", ""], floatfmt=".4g")
        return f"{table}\n\nScores are on the sources that chose the settings, so they flatter them."


def tune(
    methods: Methods | None = None,
    datasets: Datasets | None = None,
    *,
    trials: int = DEFAULT_TRIALS,
    out: str | Path = DEFAULT_OUT,
    protocol: str = "paper",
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

    The sources are those of the earliest fit of `protocol`. The choices go to `out`/tuned, where `run` with the same
    `out` finds them. With `shared`, a method gets one set of settings for all the data sets, from its error ratios on
    the last two sources of each. `settings` are held fixed.

    The search keeps off the final periods of `suite`. That is "paper" for the default data sets; on others, it keeps
    off those of every suite unless one is named. The other arguments are those of `run`.

    Example:
        >>> tuning = tdgbench.tune("linear", "moons", trials=2, out="mine", jobs=1)
        >>> tuning.chosen["linear", "moons"].trials
        2
    """
    from tdgbench.experiments.tuning.cell import Cell  # imports Optuna
    from tdgbench.experiments.tuning.proposals import ROUND
    from tdgbench.experiments.tuning.shared import Ground, SharedSearch

    if not 1 <= trials <= MAX_TRIALS:
        raise TdgError(f"the number of trials must be between 1 and {MAX_TRIALS}, not {trials}")
    registry, out, test = Registry(plugins), Path(out), Protocol.given(protocol, folds, horizon)
    entries, recipes = _with_own_settings(methods_or_usual(registry, methods)), registry.select_datasets(datasets)
    fixed = overrides_by_method(entries, settings or {})
    metrics = registry.select_metrics(metric, (recipe.task.kind for recipe in recipes))
    grounds = []
    for dataset in recipes:
        final = dataset.final_count(suite or (PAPER if datasets is None and PAPER in dataset.final_periods else None))
        period = min(dataset.forecasts(test)[0].origin, dataset.domain_count - final - 1)
        if period < 1:
            needed = dataset.domain_count + 1 - period
            raise TdgError(f"{dataset.name!r} has {dataset.domain_count} domains; tuning needs at least {needed}")
        grounds.append(Ground(dataset, metrics.get(dataset.task.kind) or METRICS[dataset.task.metric], period))
    suites = [SharedSearch(entry, grounds, fixed[entry.name], out) for entry in entries if shared]
    cells = [Cell(e, g.dataset, g.metric, fixed[e.name], g.period, out) for g in grounds for e in entries if not shared]
    searches: list[Cell | SharedSearch] = [*cells, *suites]

    accidents: dict[Cell | SharedSearch, list[Record]] = {}

    with Runner(out, jobs, device, scheduler, time_limit) as runner, locked(out):

        def complete(planned: list[tuple[Searching, list[Run]]], title: str) -> list[tuple[Searching, list[Record]]]:
            """A search that meets an accident stops: without that score it could make another choice."""
            runs = [run for _, own in planned for run in own]
            records = iter(runner.complete(runs, require_data=strict or datasets is not None, title=title))
            done = [(s, [scored(run.folder, [next(records)], [run.metric])[0] for run in own]) for s, own in planned]
            accidents.update({search: lost for search, own in done if (lost := list(filter(is_accident, own)))})
            return [(search, own) for search, own in done if search not in accidents]

        for first in range(0, trials, ROUND):
            numbers, going = range(first, min(first + ROUND, trials)), [s for s in searches if s not in accidents]
            planned = [(search, runs) for n in numbers for search in going if (runs := search.next_trial(n))]
            for search, records in complete(planned, f"trials {numbers[0] + 1} to {numbers[-1] + 1} of {trials}"):
                search.add_trial(records)
        checks = [(cell, cell.check_runs()) for cell in cells if cell not in accidents]
        for cell, records in complete(checks, "checks of the best trials"):
            cell.checks = records
        for folder in out.glob("tuning/*-*"):
            write_runs(folder, read_records(folder)[0])
        if shared:
            tuning = _conclude_shared([suite for suite in suites if suite not in accidents], trials, out)
        else:
            tuning = _conclude([cell for cell in cells if cell not in accidents], trials, out)
    return Tuning(tuning.chosen, [*tuning.failed, *(record for lost in accidents.values() for record in lost)])


def _with_own_settings(methods: list[MethodEntry]) -> list[MethodEntry]:
    for method in methods:
        if method.settings_from != method.name:
            say(f"{method.name} is not searched: it takes the settings of {method.settings_from}")
    return [method for method in methods if method.settings_from == method.name]


def _conclude(cells: Sequence["Cell"], trials: int, out: Path) -> Tuning:
    chosen, failed = {}, []
    for cell in cells:
        method, dataset = cell.method.name, cell.dataset.name
        if tuned := cell.tuned(trials):
            write_tuned(out / "tuned", method, dataset, tuned)
            write_csv(out / "tuning" / "trials" / method / f"{dataset}.csv", cell.lines())
            chosen[method, dataset] = tuned
        else:
            failed += [record for record in cell.trials if record.status == "failed"]
    return Tuning(chosen, failed)


def _conclude_shared(searches: Sequence["SharedSearch"], trials: int, out: Path) -> Tuning:
    chosen, failed = {}, []
    for search in searches:
        method, by_dataset = search.method.name, search.tuned(trials)
        for dataset, tuned in by_dataset.items():
            write_tuned(out / "tuned" / SHARED, method, dataset, tuned)
            chosen[method, dataset] = tuned
        if by_dataset:
            write_csv(out / "tuning" / "trials" / method / f"{SHARED}.csv", search.lines())
        else:
            failed += search.failed
    return Tuning(chosen, failed)
