"""`study`: run the arms of the named studies, each into its own sub-folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.registry import Datasets, Registry
from tdgbench.core.protocols import Protocol
from tdgbench.errors import TdgError, unknown
from tdgbench.experiments.benchmark import DEFAULT_OUT, Results
from tdgbench.experiments.plan import Run, plan
from tdgbench.experiments.runner import Runner
from tdgbench.experiments.tuned_settings import announce
from tdgbench.options import option
from tdgbench.reports import report
from tdgbench.store.locks import locked
from tdgbench.store.tuned import tuned_folders
from tdgbench.studies import STUDIES, Arm


def study(
    names: str | Iterable[str],
    datasets: Datasets | None = None,
    *,
    seeds: int | None = None,
    folds: int | None = None,
    out: str | Path = DEFAULT_OUT,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    time_limit: float | None = None,
    strict: bool = False,
) -> Results:
    """Run studies into sub-folders of `out`, then write its report.

    The studies are ablations, sensitivity, sample-share, boundary, stages and schedule. Each has its own data sets and
    number of seeds, unless these are given. Stages and schedule test `folds` validation periods; the others test the
    last period alone. The other arguments are those of `run`.

    Example:
        >>> short = {"pretrain_steps": 5, "steps": 5}
        >>> results = tdgbench.study("stages", "moons", seeds=1, settings=short, out="mine", jobs=1)
        >>> [record.settings["read_out"] for record in results.records]
        ['last-head', 'real-rows', 'reconstruction', 'extrapolation']
    """
    registry, out = Registry(), Path(out)
    arms: list[Arm] = []
    for name in [names] if isinstance(names, str) else names:
        if name not in STUDIES:
            raise unknown("study", name, STUDIES)
        arms += STUDIES[name].arms
    if not arms:
        raise TdgError(f"name at least one study: {', '.join(STUDIES)}")
    if folds not in (None, 1) and any(arm.protocol != "validation" for arm in arms):
        raise TdgError(f"only the studies on validation periods, such as stages, take {option('folds')}")
    given = overrides_by_method(registry.select_methods([arm.methods for arm in arms]), settings or {})
    named = None if datasets is None else registry.select_datasets(datasets)

    runs: list[Run] = []
    for arm in arms:
        methods = registry.select_methods(arm.methods)
        of_arm = {
            f"{method.name}.{key}": value
            for method in methods
            for key, value in _settings(arm, method, given[method.name]).items()
        }
        runs += plan(
            methods,
            named or registry.select_datasets(arm.datasets),
            arm.seeds if seeds is None else seeds,
            out / arm.folder,
            protocol=Protocol.given(arm.protocol, folds),
            settings=of_arm,
            tuned=tuned_folders(out),
            pictures=arm.pictures,
        )
    runs.sort(key=lambda run: (run.dataset.order, run.dataset.name))
    runner = Runner(out, jobs, device, scheduler, time_limit)
    announce(note for run in runs for note in run.tuning_notes)
    with locked(out, *(run.folder for run in runs)):
        with runner:
            records = runner.complete(runs, require_data=strict or datasets is not None)
        return Results(records, report(out))


def _settings(arm: Arm, method: MethodEntry, given: dict[str, Any]) -> dict[str, Any]:
    base = {setting.name: setting.default for setting in method.settings} | given
    return given | arm.settings | {key: multiple * base[key] for key, multiple in arm.multiples.items()}
