"""Commands that check: the accuracy gate, the state of stored results, and the contract of a method."""

from pathlib import Path
from typing import Annotated

import typer

import tdgbench
from tdgbench.cli.options import (
    Assignments,
    DatasetNames,
    Device,
    Jobs,
    MethodNames,
    MetricNames,
    PluginFiles,
    Scheduler,
    Strict,
    TimeLimit,
    TunedFolder,
    app,
    parse_assignments,
)
from tdgbench.experiments.benchmark import DEFAULT_OUT
from tdgbench.experiments.gate import SCREENING_SEEDS
from tdgbench.experiments.status import DEFAULT_PROBE_SECONDS


@app.command()
def check(
    against: Annotated[Path | None, typer.Option(metavar="DIR", help="Stored results; by default the shipped.")] = None,
    methods: MethodNames = None,
    datasets: DatasetNames = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Seeds a cell, before any doubt.")] = SCREENING_SEEDS,
    first_seed: Annotated[int, typer.Option(metavar="K", help="Start at this seed.")] = 0,
    metric: MetricNames = None,
    assignments: Assignments = None,
    tuned: TunedFolder = None,
    plugins: PluginFiles = None,
    jobs: Jobs = None,
    device: Device = "cpu",
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    strict: Strict = False,
) -> None:
    """Retrain cells and compare them with stored results. Fails on a regression or a missing cell."""
    result = tdgbench.check(
        methods,
        datasets,
        against=against,
        seeds=seeds,
        first_seed=first_seed,
        metric=metric,
        settings=parse_assignments(assignments),
        tuned=tuned,
        plugins=plugins or (),
        jobs=jobs,
        device=device,
        scheduler=scheduler,
        time_limit=time_limit,
        strict=strict,
    )
    print(result)
    raise typer.Exit(0 if result.passed else 1)


@app.command()
def status(
    folder: Annotated[Path, typer.Argument(help="A folder of results, with its sub-folders.")] = DEFAULT_OUT,
    methods: MethodNames = None,
    datasets: DatasetNames = None,
    probe: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time for probes, whose results are remembered.")
    ] = DEFAULT_PROBE_SECONDS,
    cells: Annotated[bool, typer.Option("--cells", help="List every cell, not a summary.")] = False,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 1 if a cell is stale.")] = False,
    tuned: TunedFolder = None,
    plugins: PluginFiles = None,
    jobs: Jobs = None,
) -> None:
    """Say which stored results today's code would still give. It changes nothing."""
    found = tdgbench.status(
        folder, methods=methods, datasets=datasets, probe=probe, tuned=tuned, plugins=plugins or (), jobs=jobs
    )
    print(found.table() if cells else found)
    if exit_code and any(cell.state == "stale" for cell in found.cells):
        raise typer.Exit(1)


@app.command()
def check_method(
    name: Annotated[str, typer.Argument(help="A method or a group.")],
    plugins: PluginFiles = None,
    assignments: Assignments = None,
    device: Device = "cpu",
) -> None:
    """Test that a method keeps the contract, on small generated data."""
    result = tdgbench.check_method(name, plugins=plugins or (), settings=parse_assignments(assignments), device=device)
    print(result)
    raise typer.Exit(0 if result.passed else 1)
