"""`study`: the CTOT paper's results beyond Table 1, and our checks on it. Each fills its own sub-folders."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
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


LENGTHS = ("pretrain_steps", "steps")
READ_OUTS = ("extrapolation", "reconstruction", "real-rows", "last-head")


def parts_by_study(registry: Registry) -> dict[str, list[Part]]:
    defaults = {setting.name: setting.default for setting in registry.methods["ctot-sde"].settings}
    sensitivity = Part("sensitivity", "ctot-ode", "moons", 3)
    # With one solver step a gap the path between two domains is straight, and L_itp could not bend it.
    bending = replace(sensitivity, settings={"substeps": 2})
    whole_domains = Part("sample-share", "ctot-sde", "moons,rot-mnist,onp", 3, {"sample_rows": 8000})
    return {
        "ablations": [Part("table2", "ctot-sde,ablations", "moons,elec2,house", 5)],
        "sensitivity": [
            *_sweep(sensitivity, "kl_weight", (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0), "kl_weight/"),
            *_sweep(bending, "interp_weight", (0.0, 0.01, 0.1, 1.0, 10.0), "interp_weight/"),
            *_sweep(bending, "interp_position", (0.1, 0.3, 0.5, 0.7, 0.9), "interp_position/"),
        ],
        "sample-share": _sweep(whole_domains, "sample_share", (0.1, 0.25, 0.5, 1.0)),
        "boundary": [
            Part("boundary", "offline,last-domain", "moons", 1, pictures=True),
            Part("boundary", "ctot", "moons", 1, {"window": 0}, pictures=True),  # the picture shows early sources too
        ],
        "stages": _sweep(Part("stages", "ctot-sde", None, 3, protocol="validation"), "read_out", READ_OUTS),
        # The default schedule against a longer one, in the variant with which the release was timed.
        "schedule": [
            Part(f"schedule/{times}", method, data, 5, {key: times * defaults[key] for key in LENGTHS}, "validation")
            for times in (1, 5)
            for method, data in [("ctot-ode", "moons,elec2"), ("ctot-sde", "house")]
        ],
    }


def _sweep(part: Part, key: str, values: Iterable[Any], below: str = "") -> list[Part]:
    return [
        replace(part, folder=f"{part.folder}/{below}{value}", settings=part.settings | {key: value}) for value in values
    ]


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
