"""`check`, the accuracy gate: retrain cells of a table, and compare them with stored results."""

import dataclasses
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from tabulate import tabulate

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.recipes import Recipe
from tdgbench.catalog.registry import Datasets, Methods, Metrics, Plugins, Registry, package_folder
from tdgbench.errors import TdgError
from tdgbench.experiments.plan import Run, seed_list
from tdgbench.experiments.runner import Runner
from tdgbench.experiments.stored_runs import replanned
from tdgbench.grouping import grouped
from tdgbench.metrics import Metric
from tdgbench.options import option
from tdgbench.stats.tolerance import final_tolerance, least_tolerance, screening_tolerance
from tdgbench.store.folders import read_records
from tdgbench.store.predictions import scored
from tdgbench.store.records import Record
from tdgbench.store.tuned import tuned_folders
from tdgbench.suites import GATE, GATE_VALIDATION, TABLE1

# Checked against the shipped results unless others are named: every method on the first, and Table 1's on the second.
GENERATED = ("moons", str(GATE.datasets))
REAL = ("elec2", "house")
# The methods that are checked on one validation period of each of these small real data sets.
GATED_ON_VALIDATION = {
    dataset: part.methods.split(",") for part in GATE_VALIDATION.parts for dataset in str(part.datasets).split(",")
}
SCREENING_SEEDS = 2
CONFIRMING_SEEDS = 10


@dataclass(frozen=True)
class Verdict:
    method: str
    dataset: str
    outcome: str  # "ok", "skipped", or why the gate fails: "regression", "missing", "failed", "other data"
    target: int | None = None
    stored: float | None = None
    now: float | None = None
    tolerance: float | None = None
    seeds: int = 0
    note: str = ""
    horizon: int = 1
    metric: str = ""


@dataclass(frozen=True)
class Check:
    """The gate's verdict on each cell. Print it for the table of differences."""

    verdicts: list[Verdict]

    @property
    def passed(self) -> bool:
        """Whether at least one cell was compared, and none is at fault."""
        return {verdict.outcome for verdict in self.verdicts} - {"skipped"} == {"ok"}

    def __str__(self) -> str:
        rows = []
        for v in self.verdicts:
            # Rounding hides float noise, and adding 0.0 turns -0.0 into 0.0.
            change = None if v.now is None or v.stored is None else round(v.now - v.stored, 12) + 0.0
            outcome = f"{v.outcome}: {v.note}" if v.note else v.outcome
            target = v.target if v.horizon == 1 else f"{v.target} (horizon {v.horizon})"
            rows.append((v.method, v.dataset, target, v.metric, v.stored, v.now, change, v.tolerance, v.seeds, outcome))
        headers = ["method", "data set", "target", "metric", "stored", "now", "change", "tolerance", "seeds", "verdict"]
        return f"{tabulate(rows, headers, floatfmt='.3g')}\n\nThe gate {'passes' if self.passed else 'fails'}."


@dataclass(frozen=True, eq=False)
class _Cell:
    run: Run  # with any seed
    stored: list[Record]
    metric: Metric  # that it is judged by

    def runs(self, seeds: Sequence[int]) -> list[Run]:
        return [dataclasses.replace(self.run, seed=seed) for seed in seeds]


def check(
    methods: Methods | None = None,
    datasets: Datasets | None = None,
    *,
    against: str | Path | None = None,
    seeds: int = SCREENING_SEEDS,
    first_seed: int = 0,
    metric: Metrics | None = None,
    settings: Mapping[str, Any] | None = None,
    tuned: str | Path | None = None,
    plugins: Plugins = (),
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    time_limit: float | None = None,
    strict: bool = False,
) -> Check:
    """Retrain cells with today's code, and compare them with stored results, which stay as they are.

    Settings that were given by hand or chosen by a search are used again, unless `tuned` names others.

    Args:
        against: A folder of results, all of whose cells are checked unless some are named. By default a selection of
            the shipped results is.
        seeds: For each cell. One that looks worse gets more before it is judged.
        first_seed: Where the seeds start; beyond the stored ones for an independent sample.
        metric: What to judge by, if not what the stored runs were trained for.

    The other arguments are those of `run`.

    Example:
        >>> results = tdgbench.run("constant,linear", "moons", protocol="validation", seeds=1, out="mine", jobs=1)
        >>> tdgbench.check(against="mine", seeds=1, jobs=1).passed
        True
    """
    registry = Registry(plugins)
    root = package_folder("reference") if against is None else Path(against)
    stored = _stored_records(root)
    everything = [record for records in stored.values() for record in records]
    pairs = _chosen_cells(registry, everything, methods, datasets, against is None)
    asked = registry.select_metrics(metric, (dataset.task.kind for _, dataset in pairs))
    known = list(registry.metrics.values())
    finished = [record for place, records in stored.items() for record in scored(place, records, known) if record.ok]
    by_pair = grouped(finished, lambda record: (record.base_method, record.dataset))
    overrides = overrides_by_method(list({method.name: method for method, _ in pairs}.values()), settings or {})
    searches = tuned_folders(root, tuned)
    screening = [first_seed + seed for seed in seed_list(seeds)]
    confirming = range(first_seed, first_seed + max(seeds, CONFIRMING_SEEDS))

    with tempfile.TemporaryDirectory() as scratch, Runner(Path(scratch), jobs, device, scheduler, time_limit) as runner:
        runs_folder = Path(scratch)
        cells = []
        missing = []
        for method, dataset in pairs:
            records = by_pair.get((method.name, dataset.name), [])
            if not records:
                missing.append(_without_result(method, dataset))
            given = overrides[method.name]
            runs = replanned(records, method, dataset, registry.metrics, searches, runs_folder, given)
            for of_cell in grouped(runs, lambda run: (run.row, run.forecast)).values():
                run = of_cell[0]
                if tuned is None:
                    run = _with_searched_settings(run, runs[run], given)
                cells.append(_Cell(run, [runs[each] for each in of_cell], asked.get(dataset.task.kind, run.metric)))

        def retrain(chosen: Sequence[_Cell], which: Sequence[int], title: str) -> dict[_Cell, list[Record]]:
            runs = [run for cell in chosen for run in cell.runs(which)]
            fresh = runner.complete(runs, require_data=strict or datasets is not None, title=title)
            records = iter(scored(runs_folder, fresh, known))
            return {cell: [next(records) for _ in which] for cell in chosen}

        screened = retrain(cells, screening, "screening")
        verdicts = {cell: _judge(cell, fresh, len(cells), final=False) for cell, fresh in screened.items()}
        suspects = [cell for cell in cells if verdicts[cell].outcome == "regression"]
        for cell, fresh in retrain(suspects, confirming, "more seeds where a cell looks worse").items():
            verdicts[cell] = _judge(cell, fresh, len(cells), final=True)
    return Check([*verdicts.values(), *missing])


def _stored_records(root: Path) -> dict[Path, list[Record]]:
    """Those of `root`, and of its sub-folder `gate`, which holds cells that belong in no table.

    An oracle's run does not count, nor does one that was made outside, which cannot be repeated here.
    """
    stored = {}
    for place in (root, root / GATE.folder):
        records, damaged = read_records(place)
        if damaged:
            raise TdgError("\n".join(damaged))
        stored[place] = [record for record in records if not (record.oracle or record.is_outside)]
    if not any(stored.values()):
        raise TdgError(f"there are no run records in {root} that tdgbench can repeat and check against")
    return stored


def _chosen_cells(
    registry: Registry, stored: Sequence[Record], methods: Methods | None, datasets: Datasets | None, shipped: bool
) -> list[tuple[MethodEntry, Recipe]]:
    if shipped:
        core = [entry.name for entry in registry.select_methods(TABLE1.methods)]
        everyone = [*core, *(record.method for record in stored if record.dataset not in GATED_ON_VALIDATION)]
        usual = {(m, d) for names, sets in [(everyone, GENERATED), (core, REAL)] for m in names for d in sets}
        usual |= {(method, dataset) for dataset, names in GATED_ON_VALIDATION.items() for method in names}
    else:
        usual = {(record.base_method, record.dataset) for record in stored if not record.data_missing}
    try:
        entries = registry.select_methods(
            sorted({m for m, _ in usual}) if methods is None else methods, optional=methods is None
        )
        recipes = registry.select_datasets(sorted({d for _, d in usual}) if datasets is None else datasets)
    except TdgError as error:
        raise TdgError(f"{error} (for one of your own, give its {option('plugins')})") from None
    # Whatever is named must be there; what is left to the default is checked where it usually is.
    pairs = [(entry, recipe) for recipe in recipes for entry in entries]
    if methods is not None and datasets is not None:
        return pairs
    kept = [(entry, recipe) for entry, recipe in pairs if (entry.name, recipe.name) in usual]
    covered = {item for pair in kept for item in pair}
    # No table holds every method on the validation periods, nor one that only runs there on the other data sets.
    tabled = {record.method for record in stored if record.protocol == "paper"}
    sparse = {*GATED_ON_VALIDATION, *({method for method, _ in usual} - tabled)} if shipped else set()
    further = [p for p in pairs if not covered.issuperset(p) and sparse.isdisjoint(item.name for item in p)]
    return [pair for pair in pairs if pair in kept or pair in further]


def _without_result(method: MethodEntry, dataset: Recipe) -> Verdict:
    if reason := method.obstacle(dataset.task, dataset.domain_count - 1, dataset.has_history):
        return Verdict(method.name, dataset.name, "skipped", note=reason)
    return Verdict(method.name, dataset.name, "missing", note="no result is stored for it")


def _with_searched_settings(run: Run, stored: Record, given: Mapping[str, Any]) -> Run:
    """Return the run with the settings of `stored`, if a search chose those.

    The gate guards code. To fail a newer search because it scores worse on a final period would be to choose by it.
    """
    if not stored.trials:
        return run
    names = {setting.name for setting in run.method.settings}
    searched = run.method.checked({name: value for name, value in stored.settings.items() if name in names})
    settings = run.method.defaults(run.dataset.task) | run.method.former_settings | searched | dict(given)
    return dataclasses.replace(run, settings=settings)


def _scores_by_seed(records: Sequence[Record], metric: Metric) -> dict[int, float]:
    return {record.seed: score for record in records if (score := record.scores.get(metric.name)) is not None}


def _judge(cell: _Cell, fresh: Sequence[Record], cells: int, *, final: bool) -> Verdict:
    run = cell.run
    metric = cell.metric
    old = _scores_by_seed(cell.stored, metric)
    new = _scores_by_seed(fresh, metric)
    target, horizon = run.forecast
    verdict = Verdict(run.row, run.dataset.name, "ok", target, horizon=horizon, metric=metric.name)
    if not old and metric.name in cell.stored[0].scores:
        return dataclasses.replace(verdict, outcome="skipped", note=f"{metric.name} is undefined on this period")
    if not old:
        return dataclasses.replace(verdict, outcome="missing", note=f"the stored runs cannot give {metric.name}")
    verdict = dataclasses.replace(verdict, stored=fmean(old.values()))
    if fault := next((record for record in fresh if record.seed not in new), None):
        reason = fault.reason or f"{metric.name} is undefined"
        return dataclasses.replace(verdict, outcome="skipped" if fault.data_missing else "failed", note=reason)
    if fresh[0].data_checksum != cell.stored[0].data_checksum:
        return dataclasses.replace(verdict, outcome="other data", note="the stored results are of different rows")

    before, now = fmean(old.values()), fmean(new.values())
    stored = [metric.sign(before) * score for score in old.values()]
    one_row = 100 / fresh[0].rows if metric.unit == "%" and run.dataset.task.is_classification else 0.0
    if final:
        tolerance = final_tolerance(stored, [metric.sign(now) * score for score in new.values()], one_row, cells)
    else:
        tolerance = screening_tolerance(stored, len(new), one_row)
        if new.keys() <= old.keys():
            before = fmean(old[seed] for seed in new)
            if fresh[0].processor == cell.stored[0].processor:  # only then do the same seeds repeat their scores
                tolerance = least_tolerance(stored, one_row)
    outcome = "regression" if metric.loss(now) - metric.loss(before) > tolerance else "ok"
    return dataclasses.replace(verdict, outcome=outcome, stored=before, now=now, tolerance=tolerance, seeds=len(new))
