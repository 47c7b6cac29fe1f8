"""`backtest`: methods on the last few periods of a user's table, each predicted from the periods before it."""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tdgbench.catalog.recipes import LoadedRecipe
from tdgbench.catalog.registry import Methods, Metrics, Plugins, Registry
from tdgbench.console import say
from tdgbench.core.protocols import Horizons, Protocol
from tdgbench.errors import TdgError
from tdgbench.experiments.benchmark import Results
from tdgbench.experiments.plan import Run, plan
from tdgbench.experiments.runner import Runner
from tdgbench.reports import Choices, write_report
from tdgbench.reports.backtest import recommend
from tdgbench.reports.board import boards_by_horizon, entries_of
from tdgbench.store.backtests import FILE, Overview, Summary, write_overview
from tdgbench.store.folders import read_records, record_files, set_aside
from tdgbench.store.locks import locked
from tdgbench.store.predictions import scored
from tdgbench.tables.cells import Conventions, Names, split
from tdgbench.tables.drift import measure_drift
from tdgbench.tables.files import Source
from tdgbench.tables.understanding import Question, Understanding, understand
from tdgbench.wording import counted

DEFAULT_OUT = Path("results/backtest")
DEFAULT_SEEDS, DEFAULT_FOLDS = 3, 3
SIMPLEST_FIRST = ("constant", "boosted-trees", "offline", "last-domain", "inc-finetune", "ctot-plus")  # then all others
DEFAULT_METHODS = (*SIMPLEST_FIRST, "ctot-sde")
FEWEST_PERIODS = 3  # two to show a change, and one to test on
_REPORT_TABLES = ("runs.csv", "table1.csv", "times.csv")


@dataclass(frozen=True)
class Backtest(Results):
    """The runs and their report. Print it for the recommendation and the tables."""

    recommended: str | None  # None if no method finished on every period
    warnings: list[str]


def backtest(
    table: Source,
    *,
    target: str,
    time: Names | None = None,
    every: str | None = None,
    domains: int | None = None,
    out: str | Path = DEFAULT_OUT,
    drop: Names | None = None,
    task: str | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    methods: Methods | None = None,
    seeds: int | Iterable[int] = DEFAULT_SEEDS,
    folds: int = DEFAULT_FOLDS,
    horizon: Horizons = 1,
    metric: Metrics | None = None,
    settings: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    time_limit: float | None = None,
) -> Backtest:
    """Test methods on each of a table's last `folds` periods, using only earlier ones, and write the report.

    Args:
        table: A CSV, TSV, JSON Lines, Parquet or xlsx file, or a pandas, Polars or Arrow frame.
        time: A column of dates or numbers, or several, such as a date and an hour. By default, the order of the rows.
        every: "day", "week", "month", "quarter" or "year".
        domains: In place of `every`: this many periods, with about the same number of rows.
        drop: Columns that are not inputs.
        task: "classification" or "regression"; by default it follows from the target.
        na_values: Values that mean "missing", such as -200.
        decimal: "." or ",", where 1,234 could be read in two ways.
        date_order: "dmy", "mdy" or "ymd", where 01/02/2020 could be.
        methods: Names, groups or `Method` classes. By default seven, from a constant to CTOT, and any plug-in's.
        horizon: Periods from the last one trained on to the tested one. Of several, the shortest decides the advice.
        metric: What to train for and to rank by, by name or as a `Metric`.
    """
    protocol = Protocol.given("rolling", folds, horizon)
    out, plugins = Path(out), [plugins] if isinstance(plugins, str | Path) else list(plugins)
    _require_own_folder(out, table)
    question = Question(target, time, every, domains, drop, task, Conventions.given(na_values, decimal, date_order))
    understanding = understand(table, question, FEWEST_PERIODS)

    registry = Registry(plugins)
    if methods is None:
        methods = [*DEFAULT_METHODS, *(name for name, entry in registry.methods.items() if entry.group == "own")]
    entries = registry.select_methods(methods)
    recipe = LoadedRecipe(understanding.dataset)
    metrics = registry.select_metrics(metric, [recipe.task.kind])
    runs = plan(entries, [recipe], seeds, out, protocol=protocol, metrics=metrics, settings=settings)
    overview = _overview(table, question, understanding, runs)
    runner = Runner(out, jobs, device, scheduler, time_limit)
    overview.summary.announce()
    with locked(out):
        _require_own_folder(out, table)  # another command may have had it meanwhile
        _set_aside_other_runs(out, runs, device)
        write_overview(out, overview)
        with runner:
            records = runner.complete(runs)
        written = write_report(out, registry, None, Choices())
        boards = boards_by_horizon(entries_of(out, scored(out, records, list(metrics.values())), metrics))
    choice = recommend(boards[protocol.horizons[0]], overview.simplest_first)
    return Backtest(records, written, choice.method if choice else None, overview.summary.warnings)


def _require_own_folder(out: Path, table: Source) -> None:
    if out.exists() and not out.is_dir():
        raise TdgError(f"{out} is a file; --out names a folder")
    if not (out / FILE).exists() and any(out.glob("records/*")):
        raise TdgError(f"{out} holds the results of another experiment; choose another --out")
    if isinstance(table, str | Path) and Path(table).resolve() in [(out / name).resolve() for name in _REPORT_TABLES]:
        raise TdgError(f"the report would overwrite {table}; choose another --out")


def _set_aside_other_runs(out: Path, runs: Sequence[Run], device: str) -> None:
    """A report shows all the records in its folder, so those of a backtest with other options must leave it."""
    planned = {record.identity: record.key for record in (run.record(device) for run in runs)}
    current = {record.path(out) for record in read_records(out)[0] if planned.get(record.identity) == record.key}
    if others := [path for path in record_files(out) if path not in current]:
        set_aside(out, others, out / "earlier")
        say(f"moved {counted(len(others), 'record')} of an earlier backtest to {out / 'earlier'}")


def _overview(table: Source, question: Question, understanding: Understanding, runs: Sequence[Run]) -> Overview:
    tested = sorted({run.forecast.target for run in runs})
    summary = understanding.summary
    summary = dataclasses.replace(summary, warnings=[*summary.warnings, *_thin_periods(summary, tested)])
    by_method = {run.method.name: run for run in runs}
    order = [name for name in SIMPLEST_FIRST if name in by_method]
    return Overview(
        summary,
        measure_drift(understanding, tested),
        [*order, *(name for name in by_method if name not in order)],
        _fit_arguments(table, question, understanding),
        {name: _method_arguments(run) for name, run in by_method.items()},
    )


def _thin_periods(summary: Summary, tested: Sequence[int]) -> list[str]:
    usual = sorted(period.rows for period in summary.periods)[len(summary.periods) // 2]
    thin = [period for index in tested if (period := summary.periods[index]).rows < max(10, usual / 4)]
    listed = ", ".join(f"{period.label} ({counted(period.rows, 'row')})" for period in thin)
    return [f"tested periods weigh the same, but these have few rows and so a noisy error: {listed}"] if thin else []


def _fit_arguments(table: Source, question: Question, understanding: Understanding) -> list[str]:
    schema, conventions = understanding.schema, question.conventions
    options = {
        "--time": ",".join(part.name for part in schema.timeline.parts),
        "--target": schema.target,
        "--every": schema.periods.every,
        "--domains": question.domains,
        "--drop": question.drop if isinstance(question.drop, str) else ",".join(map(str, split(question.drop))),
        "--task": question.task,
        "--na-values": ",".join(conventions.na_values),
        "--decimal": conventions.decimal,
        "--date-order": conventions.date_order,
    }
    words = [word for flag, value in options.items() if value for word in (flag, str(value))]
    return [str(table) if isinstance(table, str | Path) else "TABLE.csv", *words]


def _method_arguments(run: Run) -> list[str]:
    words = ["--method", run.method.name]
    if run.method.plugin or run.method.pickled:
        words += ["--plugin", run.method.plugin.path if run.method.plugin else "FILE.py"]
    for name in run.overrides:
        value = run.settings[name]
        words += ["--set", f"{name}={value if isinstance(value, str) else json.dumps(value, default=repr)}"]
    return words
