"""Commands for users' tables."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tdgbench import deploy
from tdgbench.cli.experiments import finish
from tdgbench.cli.options import (
    Assignments,
    Device,
    Horizon,
    Jobs,
    MethodNames,
    MetricNames,
    Out,
    PluginFiles,
    Scheduler,
    Seeds,
    TimeLimit,
    app,
    parse_assignments,
)
from tdgbench.console import say
from tdgbench.deploy.backtesting import DEFAULT_FOLDS, DEFAULT_OUT, DEFAULT_SEEDS
from tdgbench.wording import counted


def _option(flag: str, metavar: str, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning)


File = Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, JSON Lines, Parquet or xlsx; it may be packed.")]
Target = Annotated[str, _option("--target", "COL", "The column to predict.")]
Time = Annotated[str | None, _option("--time", "COL[,COL]", "The columns that hold the time; by default, row order.")]
Every = Annotated[str | None, _option("--every", "PERIOD", "day, week, month, quarter or year.")]
Domains = Annotated[int | None, _option("--domains", "N", "In place of --every: N periods of about equal size.")]
Drop = Annotated[list[str] | None, _option("--drop", "COL,COL", "Columns that are not inputs.")]
Entity = Annotated[list[str] | None, _option("--entity", "COL,COL", "The columns that name a series, or none.")]
Categorical = Annotated[list[str] | None, _option("--categorical", "COL,COL", "Columns to read as categories.")]
Numeric = Annotated[list[str] | None, _option("--numeric", "COL,COL", "Columns to read as quantities.")]
Text = Annotated[list[str] | None, _option("--text", "COL,COL", "Columns to read as free text, or none.")]
Image = Annotated[list[str] | None, _option("--image", "COL,COL", "Columns that hold paths of images.")]
Encoder = Annotated[
    list[str] | None, _option("--encoder", "NAME", "A pretrained text or image model, on Hugging Face or in a folder.")
]
Task = Annotated[str | None, _option("--task", "TASK", "classification or regression; by default from the target.")]
Positive = Annotated[str | None, _option("--positive", "CLASS", "The class of interest; of two, by default the rarer.")]
LabelDelay = Annotated[int | None, _option("--label-delay", "N", "The periods that a label takes to be final.")]
SavedModel = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `tdgbench fit`.")]
MovedEncoder = Annotated[
    list[str] | None, _option("--encoder", "FOLDER", "Where the model's own encoder is, if it has moved.")
]
NaValues = Annotated[list[str] | None, _option("--na-values", "A,B", "Values that mean missing, such as -200.")]
Decimal = Annotated[str | None, _option("--decimal", "MARK", "The decimal mark, . or , if 1,234 is ambiguous.")]
Encoding = Annotated[str | None, _option("--encoding", "NAME", "Of a text file that is not UTF-8, such as cp1251.")]
DateOrder = Annotated[str | None, _option("--date-order", "ORDER", "dmy, mdy or ymd, if 01/02/2020 is ambiguous.")]


@app.command()
def backtest(
    file: File,
    target: Target,
    time: Time = None,
    every: Every = None,
    domains: Domains = None,
    out: Out = DEFAULT_OUT,
    drop: Drop = None,
    entity: Entity = None,
    categorical: Categorical = None,
    numeric: Numeric = None,
    text: Text = None,
    image: Image = None,
    encoder: Encoder = None,
    task: Task = None,
    positive: Positive = None,
    label_delay: LabelDelay = None,
    na_values: NaValues = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    methods: MethodNames = None,
    seeds: Seeds = DEFAULT_SEEDS,
    folds: Annotated[int, _option("--folds", "N", "Test on each of the last N periods.")] = DEFAULT_FOLDS,
    horizon: Horizon = "1",
    metric: MetricNames = None,
    assignments: Assignments = None,
    plugins: PluginFiles = None,
    jobs: Jobs = None,
    device: Device = "cpu",
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
) -> None:
    """Compare methods on the last periods of your own table, and recommend one."""
    results = deploy.backtest(
        file,
        target=target,
        time=time,
        every=every,
        domains=domains,
        out=out,
        drop=_joined(drop),
        entity=_joined(entity),
        categorical=_joined(categorical),
        numeric=_joined(numeric),
        text=_joined(text),
        image=_joined(image),
        encoder=_joined(encoder),
        task=task,
        positive=positive,
        label_delay=label_delay,
        na_values=_joined(na_values),
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
        methods=methods,
        seeds=seeds,
        folds=folds,
        horizon=horizon,
        metric=metric,
        settings=parse_assignments(assignments),
        plugins=plugins or (),
        jobs=jobs,
        device=device,
        scheduler=scheduler,
        time_limit=time_limit,
    )
    finish(results)


@app.command()
def fit(
    file: File,
    target: Target,
    method: Annotated[str, _option("--method", "NAME", "A method, as in `tdgbench list`.")],
    out: Annotated[Path, _option("--out", "MODEL", "The file to save the model in.")],
    time: Time = None,
    every: Every = None,
    domains: Domains = None,
    drop: Drop = None,
    entity: Entity = None,
    categorical: Categorical = None,
    numeric: Numeric = None,
    text: Text = None,
    image: Image = None,
    encoder: Encoder = None,
    task: Task = None,
    positive: Positive = None,
    label_delay: LabelDelay = None,
    na_values: NaValues = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    seed: Annotated[int, _option("--seed", "N", "The seed of the training.")] = 0,
    horizon: Annotated[str, _option("--horizon", "H", "The most periods ahead that the model is meant for.")] = "1",
    intervals: Annotated[
        bool, typer.Option(help="Test on the last periods, for intervals, calibration and importance.")
    ] = True,
    keep_rows: Annotated[
        bool, typer.Option(help="Keep the table's rows in the model, for update and evaluate.")
    ] = True,
    metric: MetricNames = None,
    assignments: Assignments = None,
    plugins: PluginFiles = None,
    device: Device = "cpu",
) -> None:
    """Train one method on all of your table, and save it."""
    deploy.fit(
        file,
        target=target,
        method=method,
        time=time,
        every=every,
        domains=domains,
        out=out,
        drop=_joined(drop),
        entity=_joined(entity),
        categorical=_joined(categorical),
        numeric=_joined(numeric),
        text=_joined(text),
        image=_joined(image),
        encoder=_joined(encoder),
        task=task,
        positive=positive,
        label_delay=label_delay,
        na_values=_joined(na_values),
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
        seed=seed,
        horizon=horizon,
        intervals=intervals,
        keep_rows=keep_rows,
        metric=metric,
        settings=parse_assignments(assignments),
        plugins=plugins or (),
        device=device,
    )
    say(f"the model is in {out}")


@app.command()
def predict(
    model: SavedModel,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="New rows, in any format that fit reads.")
    ] = None,
    out: Annotated[Path, _option("--out", "FILE", "A .csv, .tsv, .jsonl, .parquet or .xlsx file; - prints.")] = Path(
        "-"
    ),
    periods: Annotated[
        int | None, _option("--periods", "N", "In place of FILE: every live series' next N periods.")
    ] = None,
    interval: Annotated[
        float | None, _option("--interval", "SHARE", "Add lower and upper bounds, as with 0.9.")
    ] = None,
    threshold: Annotated[
        float | None, _option("--threshold", "P", "Predict the positive class from this probability on.")
    ] = None,
    keep: Annotated[list[str] | None, _option("--keep", "COL,COL", "Columns to copy into the output.")] = None,
    na_values: NaValues = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    encoder: MovedEncoder = None,
    plugins: PluginFiles = None,
    device: Device = "cpu",
) -> None:
    """Score new rows with a saved model, each at its own time, or forecast its series."""
    result = deploy.predict(
        model,
        file,
        out=out,
        periods=periods,
        interval=interval,
        threshold=threshold,
        keep=_joined(keep),
        na_values=_joined(na_values),
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
        encoder=_joined(encoder),
        plugins=plugins or (),
        device=device,
    )
    say(f"wrote {counted(len(result), 'row')} to {'standard output' if out == Path('-') else out}")


@app.command()
def evaluate(
    model: SavedModel,
    file: File,
    out: Annotated[Path | None, _option("--out", "DIR", "Also write the page evaluation.html here.")] = None,
    json: Annotated[
        Path | None, _option("--json", "FILE", "Also write the findings as JSON; - prints only that.")
    ] = None,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 1 if it should be retrained.")] = False,
    metric: MetricNames = None,
    label_delay: LabelDelay = None,
    na_values: NaValues = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    encoder: MovedEncoder = None,
    plugins: PluginFiles = None,
    device: Device = "cpu",
) -> None:
    """Score a saved model on newly labelled rows, and say whether to retrain it."""
    evaluation = deploy.evaluate(
        model,
        file,
        out=out,
        json=json,
        metric=metric,
        label_delay=label_delay,
        na_values=_joined(na_values),
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
        encoder=_joined(encoder),
        plugins=plugins or (),
        device=device,
    )
    if json != Path("-"):
        print(evaluation)
    if out is not None:
        say(f"the page is in {out}")
    if exit_code and evaluation.retrain:
        raise typer.Exit(1)


@app.command()
def update(
    model: SavedModel,
    file: File,
    out: Annotated[Path, _option("--out", "MODEL", "The file to save the new model in; it may be the old one.")],
    label_delay: LabelDelay = None,
    na_values: NaValues = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    encoder: MovedEncoder = None,
    plugins: PluginFiles = None,
    device: Device = "cpu",
) -> None:
    """Bring a saved model up to date from new labelled rows alone."""
    deploy.update(
        model,
        file,
        out=out,
        label_delay=label_delay,
        na_values=_joined(na_values),
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
        encoder=_joined(encoder),
        plugins=plugins or (),
        device=device,
    )
    say(f"the model is in {out}")


def _joined(repeated: list[str] | None) -> str | None:
    return ",".join(repeated) if repeated else None
