"""`backtest`: methods on the last few periods of a user's table, each predicted from the periods before it."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tdgbench.analysis.advice import advise
from tdgbench.analysis.score_table import Board, boards_by_horizon, entries_of
from tdgbench.catalog.recipes import LoadedRecipe
from tdgbench.catalog.registry import Methods, Metrics, Plugins, Registry, listed
from tdgbench.console import say
from tdgbench.core.data import Dataset
from tdgbench.core.protocols import Forecast, Horizons, Protocol
from tdgbench.deploy.backtest_folder import require_own_folder, set_aside_other_runs
from tdgbench.deploy.importance import importance_of, swapped_periods
from tdgbench.deploy.metrics import metric_for_classes, metric_for_values, task_for
from tdgbench.deploy.overview import overview_of
from tdgbench.experiments.benchmark import Results
from tdgbench.experiments.kept_fits import forget_oldest
from tdgbench.experiments.plan import Run, plan
from tdgbench.experiments.runner import Runner
from tdgbench.lineup import CONSTANT, PRIORS, QUICK_METHODS, backtest_methods
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Conventions, Names
from tdgbench.reports import Choices, write_report
from tdgbench.reports.backtest.advice import standing_so_far
from tdgbench.store.backtests import AGEING_FOLDER, write_overview
from tdgbench.store.folders import read_arrays
from tdgbench.store.locks import locked
from tdgbench.store.predictions import blaming_metric, scored
from tdgbench.store.records import Record
from tdgbench.tables.contents import Encoders
from tdgbench.tables.datasets import TableOptions, load_table
from tdgbench.wording import counted

DEFAULT_OUT = Path("results/backtest")
DEFAULT_SEEDS, DEFAULT_FOLDS = 1, 4  # a further period brings new rows and a new seed; a further seed, no rows
MOST_AGEING = 2  # periods beyond the shortest horizon
FEWEST_PERIODS = 3  # two to show a change, and one to test on
KEPT_BACKTESTS = 2  # whose fits are kept
IMPORTANCE_FOLDER = ".cache/importance"


@dataclass(frozen=True)
class Backtest(Results):
    """The runs and their report. Print it for the recommendation and the tables."""

    recommended: str | None  #: None if no method finished on every period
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
    entity: Names | None = None,
    categorical: Names | None = None,
    numeric: Names | None = None,
    text: Names | None = None,
    image: Names | None = None,
    encoder: Encoders | None = None,
    task: str | None = None,
    positive: Any = None,
    label_delay: int | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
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
        entity: The columns that name a series, such as a shop and a product. By default they are looked for; "none"
            turns history off.
        categorical: Columns to read as categories, such as numbered shops.
        numeric: Columns to read as quantities, whatever their names suggest.
        text: Columns to read as free text, beside those that are recognised; "none" recognises none.
        image: Columns that hold paths of images, counted from the table's folder.
        encoder: A pretrained model for the text or the images, or one for each: a name on Hugging Face, which may end
            in @REVISION, or a folder.
        task: "classification" or "regression"; by default it follows from the target.
        positive: The class of interest. Of two, by default the rarer.
        label_delay: The periods that a label takes to be final. The last so many are left out, and each test looks as
            much further ahead. By default 0, unless a rare class has vanished from the last periods.
        na_values: Values that mean "missing", such as -200.
        decimal: "." or ",", where 1,234 could be read in two ways.
        date_order: "dmy", "mdy" or "ymd", where 01/02/2020 could be.
        encoding: Of a text file that is not UTF-8 or UTF-16, such as "cp1251".
        methods: Names, groups or `Method` classes. By default a few, from a constant to `blend`, and any plug-in's.
            A table with history always gets the naive rules too.
        horizon: Periods from the last one trained on to the tested one. Of several, the shortest decides the advice.
        metric: What to train for and to rank by, by name or as a `Metric`. By default the mean absolute error or
            the error rate, or the AUC where a class is rare, or the RMSE where most values are 0.

    Example:
        >>> month = np.repeat(pd.date_range("2024-01", periods=8, freq="MS"), 30)
        >>> table = pd.DataFrame({"month": month, "price": np.arange(240) % 7, "units": np.arange(240) % 7 * 2.5})
        >>> result = tdgbench.backtest(table, time="month", target="units", methods="constant,linear", jobs=1)
        >>> result.recommended
        'linear'
    """
    protocol = Protocol.given("rolling", folds, horizon)
    out, plugins = Path(out), listed(plugins)
    require_own_folder(out, table)
    conventions = Conventions.given(na_values, decimal, date_order, encoding)
    registry = Registry(plugins)
    task = task or task_for(registry, metric)
    roles = categorical, numeric, entity, text, image, encoder, positive, label_delay
    options = TableOptions(target, time, every, domains, drop, task, conventions, *roles)
    loaded = load_table(table, options, FEWEST_PERIODS)

    # When the model is fitted, its newest final labels are that much older.
    protocol = dataclasses.replace(protocol, horizons=tuple(h + loaded.schema.label_delay for h in protocol.horizons))
    entries = backtest_methods(registry, methods, loaded.dataset)
    recipe = LoadedRecipe(loaded.dataset)
    tested = sorted({forecast.target for forecast in recipe.forecasts(protocol)})
    metric = metric_for_classes(loaded, tested, metric_for_values(loaded, metric))
    metrics = registry.select_metrics(metric, [recipe.task.kind])
    runs = plan(entries, [recipe], seeds, out, protocol=protocol, metrics=metrics, settings=settings)
    ageing = _ageing_runs(runs, out / AGEING_FOLDER)
    # With history, an older model is a fit of its own, which is made for the recommended method alone.
    fits = {run.fit for run in runs}
    free = [run for run in ageing if run.fit in fits]
    overview = overview_of(table, options, loaded, runs)
    runner = Runner(out, jobs, device, scheduler, time_limit, keeps_fits=True)
    overview.summary.announce()
    recipe.encoded("cpu" if scheduler else device)  # an unreadable image must not cost the folder its earlier runs

    def board_of(records: Sequence[Record]) -> Board:
        cells = entries_of(out, scored(out, records, list(metrics.values())), metrics)
        return boards_by_horizon(cells)[protocol.horizons[0]]

    with locked(out):
        require_own_folder(out, table)  # another command may have had it meanwhile
        set_aside_other_runs(out, runs, ageing, device)
        write_overview(out, overview)
        with runner:
            quick, later = ([run for run in own if run.method.name in QUICK_METHODS] for own in (runs, free))
            if 0 < len(quick) < len(runs):
                first = runner.complete([*quick, *later], title="the quick methods")
                say(standing_so_far(board_of(first[: len(quick)])))
            records = runner.complete([*runs, *free])[: len(runs)]
            if runner.reused_fits:
                say(f"{counted(runner.reused_fits, 'fit')} of an earlier backtest had the same rows, and served again")
            if advice := advise(board_of(records), (), overview.simplest_first, PRIORS):
                own, older = (
                    [run for run in each if run.method.name == advice.choice.method] for each in (runs, ageing)
                )
                runner.complete(older, title="older models")
                importance = {advice.choice.method: _importance(runner, own, recipe.dataset)}
                write_overview(out, dataclasses.replace(overview, importance=importance))
        if runner.fit_folder:
            forget_oldest(runner.fit_folder, KEPT_BACKTESTS * len({run.fit for run in [*runs, *ageing]}))
        written = write_report(out, registry, None, Choices())
    return Backtest(records, written, advice.choice.method if advice else None, overview.summary.warnings)


def _importance(runner: Runner, runs: Sequence[Run], dataset: Dataset) -> dict[str, float]:
    """Of one method, whose fits predict their periods again with each column swapped."""
    nearest = min(run.forecast.horizon for run in runs)
    by_target = {run.forecast.target: run for run in reversed(runs) if run.forecast.horizon == nearest}
    tests = {
        dataclasses.replace(run, dataset=LoadedRecipe(test.dataset), folder=run.folder / IMPORTANCE_FOLDER): test
        for test in swapped_periods(dataset)
        if (run := by_target.get(len(test.dataset.domains) - 1)) and run.method.name != CONSTANT
    }
    records = runner.complete(list(tests), title="the columns' importance", scores_shown=False)
    found = [
        (tests[run], read_arrays(run.folder, r)["prediction"]) for run, r in zip(tests, records, strict=True) if r.ok
    ]
    with blaming_metric(metric := runs[0].metric.for_positive(dataset.positive)):
        return importance_of(found, metric)


def _ageing_runs(runs: Sequence[Run], folder: Path) -> list[Run]:
    """The same fits, on the tested periods that follow their own. Without history, they cost predictions alone."""
    asked, nearest = {run.forecast for run in runs}, min(run.forecast.horizon for run in runs)
    targets = {forecast.target for forecast in asked}
    return [
        dataclasses.replace(run, forecast=later, folder=folder)
        for run in runs
        for age in range(1, MOST_AGEING + 1)
        if run.forecast.horizon == nearest
        and (later := Forecast(run.forecast.target + age, nearest + age)).target in targets
        and later.horizon not in {forecast.horizon for forecast in asked}
    ]
