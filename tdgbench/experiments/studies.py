"""`study`: the CTOT paper's results beyond Table 1, and our checks on it. Each fills its own sub-folders."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tdgbench.catalog.registry import Datasets, Registry
from tdgbench.errors import TdgError, unknown
from tdgbench.experiments.benchmark import DEFAULT_OUT, Results
from tdgbench.experiments.plan import Run, overrides_by_method, plan
from tdgbench.experiments.records import read_records
from tdgbench.experiments.runner import Runner
from tdgbench.experiments.tuned import tuned_folders
from tdgbench.reports import report
from tdgbench.reports.runs import write_runs


@dataclass(frozen=True)
class Part:
    """The runs of one sub-folder."""

    folder: str
    methods: str
    datasets: str | None  # None for the standard ones
    seeds: int
    settings: dict[str, Any] = field(default_factory=dict)
    protocol: str = "paper"
    pictures: bool = False


def _sweep(folder: str, method: str, datasets: str | None, key: str, values: Iterable[Any], **more: Any) -> list[Part]:
    return [Part(f"{folder}/{value}", method, datasets, 3, {key: value}, **more) for value in values]


def _schedules(registry: Registry) -> list[Part]:
    """The default schedule against one five times as long, with the variant that the release was timed with."""
    defaults = {setting.name: setting.default for setting in registry.methods["ctot-sde"].settings}
    return [
        Part(f"schedule/{times}", method, data, 5, {k: times * defaults[k] for k in LENGTHS}, "validation")
        for times in (1, 5)
        for method, data in [("ctot-ode", "moons,elec2"), ("ctot-sde", "house")]
    ]


LENGTHS = ("pretrain_steps", "steps")
READ_OUTS = ("extrapolation", "reconstruction", "real-rows", "last-head")
SENSITIVITIES = {
    "kl_weight": (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0),
    "interp_weight": (0.0, 0.01, 0.1, 1.0, 10.0),
    "interp_position": (0.1, 0.3, 0.5, 0.7, 0.9),
}


def parts_by_study(registry: Registry) -> dict[str, list[Part]]:
    return {
        "ablations": [Part("table2", "ctot-sde,ablations", "moons,elec2,house", 5)],
        "sensitivity": [
            part
            for key, values in SENSITIVITIES.items()
            for part in _sweep(f"sensitivity/{key}", "ctot-ode", "moons", key, values)
        ],
        "sample-share": _sweep(
            "sample-share", "ctot-sde", "moons,rot-mnist,onp", "sample_share", (0.1, 0.25, 0.5, 1.0)
        ),
        "boundary": [Part("boundary", "offline,last-domain,ctot", "moons", 1, pictures=True)],
        "stages": _sweep("stages", "ctot-sde", None, "read_out", READ_OUTS, protocol="validation"),
        "schedule": _schedules(registry),
    }


def study(
    names: str | Iterable[str],
    datasets: Datasets | None = None,
    *,
    seeds: int | None = None,
    out: str | Path = DEFAULT_OUT,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    strict: bool = False,
) -> Results:
    """Run studies into sub-folders of `out`, then write its report.

    The studies are ablations, sensitivity, sample-share, boundary, stages and schedule. Each has its own data sets and
    number of seeds, unless these are given. The other arguments are those of `run`.
    """
    registry, out = Registry(), Path(out)
    known = parts_by_study(registry)
    parts = []
    for name in [names] if isinstance(names, str) else names:
        if name not in known:
            raise unknown("study", name, known)
        parts += known[name]
    if not parts:
        raise TdgError(f"name at least one study: {', '.join(known)}")
    given = overrides_by_method(registry.select_methods([part.methods for part in parts]), settings or {})

    runs: list[Run] = []
    for part in parts:
        methods = registry.select_methods(part.methods)
        own = {
            f"{entry.name}.{key}": value
            for entry in methods
            for key, value in (given[entry.name] | part.settings).items()
        }
        runs += plan(
            methods,
            registry.select_datasets(part.datasets if datasets is None else datasets),
            part.seeds if seeds is None else seeds,
            out / part.folder,
            protocol=part.protocol,
            settings=own,
            tuned=tuned_folders(out),
            pictures=part.pictures,
        )
    runs.sort(key=lambda run: (run.dataset.order, run.dataset.name, run.target))
    with Runner(out, jobs, device, scheduler) as runner:
        records = runner.complete(runs, require_data=strict or datasets is not None)
    for folder in {run.folder for run in runs}:
        write_runs(folder, read_records(folder)[0])
    return Results(records, report(out))
