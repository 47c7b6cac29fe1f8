"""`predict`: scoring new rows with a model, each at its own time."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.catalog.registry import Plugins
from tdgbench.console import say, warn
from tdgbench.core.fitting import checked_prediction
from tdgbench.errors import TdgError
from tdgbench.tables.cells import Conventions, Names, RawTable, key_of, split, tidy
from tdgbench.tables.files import Source, read_table
from tdgbench.tables.limits import require_within
from tdgbench.tables.models import Model, blamed, load_model
from tdgbench.tables.outputs import format_of, require_other_file, write_table
from tdgbench.tables.schema import Schema
from tdgbench.wording import counted, some


def predict(
    model: Model | str | Path,
    table: Source,
    *,
    out: str | Path | None = None,
    interval: float | None = None,
    keep: Names | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> pd.DataFrame:
    """Score each row of `table` at its own period, and write the result to `out` if given.

    The result has the table's rows in their order: their time columns, `period`, `prediction` and, for classes,
    `probability_CLASS`. The table is read as `fit` read its own, so the reading options are seldom needed.
    `out` is written in the format that its name says, by default CSV; "-" is standard output.

    Args:
        interval: For a regression, add `lower` and `upper`, between which this share of the true values should lie.
        keep: Columns to copy into the result, such as an identifier.
    """
    plugins = [plugins] if isinstance(plugins, str | Path) else list(plugins)
    if out is not None:
        require_other_file(Path(out), [table, *plugins, *(model._files if isinstance(model, Model) else [model])])
        format_of(Path(out))
    if not isinstance(model, Model):
        model = load_model(model, plugins=plugins, device=device)
    if interval is not None:
        _require_intervals(model, interval)
    rows = read_new_rows(model, table, Conventions.given(na_values, decimal, date_order), keep)
    result = _with_kept(score(model, rows, interval), rows, keep, table)
    for note in rows.notes:
        say(note)
    for message in rows.warnings:
        warn(message)
    if out is not None:
        write_table(Path(out), result)
    return result.set_axis(table.index if isinstance(table, pd.DataFrame) else range(len(result)))


def _require_intervals(model: Model, level: object) -> None:
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise TdgError(f"--interval takes a share between 0 and 1, such as 0.9, not {level!r}")
    if model.classes:
        raise TdgError("--interval is for regression; for classes, the probability columns say how sure the model is")
    if not model._experience.errors:
        cause = (
            "was fitted without them" if model._experience.horizon else "was saved by an earlier tdgbench, without them"
        )
        raise TdgError(f"intervals need a model's errors on earlier periods, and this one {cause}; fit it again")


def _with_kept(result: pd.DataFrame, table: RawTable, keep: Names | None, source: Source) -> pd.DataFrame:
    kept = {}
    for name in (str(table.column(name).name) for name in table.listed(keep)):
        cells = table.cells[name]
        if isinstance(source, pd.DataFrame) and list(source).count(name) == 1 and len(source) == len(result):
            cells = pd.Series(source[name])  # as they came, not as they were tidied
        is_answer = name in ("period", "prediction", "lower", "upper") or name.startswith("probability_")
        kept[f"input_{name}" if is_answer and name in result else name] = cells.reset_index(drop=True)
    return pd.DataFrame(kept | dict(result.items())) if kept else result


def read_new_rows(model: Model, source: Source, given: Conventions, keep: Names | None = None) -> RawTable:
    schema, kept = model._schema, [*[keep] * isinstance(keep, str), *split(keep)]
    na_values, needed = (*schema.na_values, *given.na_values), {key_of(tidy(n)) for n in (*schema.needed, *kept)}
    conventions = dataclasses.replace(given, na_values=na_values, scoring=True, first_format=schema.first_format)
    table = read_table(
        source, [*schema.needed, schema.target], conventions, lambda name: key_of(tidy(name)) not in needed
    )
    if lacking := [repr(name) for name in schema.needed if not table.find(name)]:
        found = some(map(repr, table.cells), 10)
        raise TdgError(f"{table.name} lacks {some(lacking)}, which the model needs; its columns are {found}")
    return table


def score(model: Model, table: RawTable, interval: float | None = None) -> pd.DataFrame:
    """A row with no time gets no prediction."""
    schema, preprocessing = model._schema, model._preprocessing
    x, times = schema.read(table)
    timed = np.flatnonzero(~np.isnan(times))
    groups = pd.Series(timed).groupby(numbers := schema.periods.numbers(times[timed]))
    ahead = np.zeros(len(x), np.int64)
    ahead[timed] = numbers - schema.trained_on[1]
    require_within("periods", len(groups), table.name, "score it in parts")
    _warn_of_times(table, schema, times)
    _warn_of_novelty(table, model, x, ahead)

    outputs = np.full((len(x), model._task.outputs), np.nan)
    labels = np.full(len(x), None, object)
    for number, positions in groups:
        rows, time = positions.to_numpy(), schema.periods.middle(int(number))
        with blamed(model.method, "predict"):
            inputs = preprocessing.inputs(x[rows])
            prediction = checked_prediction(model._fitted, inputs, time, model._task, times[rows])
        outputs[rows] = prediction if model.classes else preprocessing.restored(prediction, 1)[:, None]
        labels[rows] = schema.periods.label(int(number), schema.timeline.calendar)

    result: dict[str, Any] = {"period": labels, "prediction": outputs[:, 0]}
    if model.classes:
        result["prediction"] = np.where(np.isnan(times), None, np.array(model.classes, object)[outputs.argmax(axis=1)])
        result |= {f"probability_{name}": outputs[:, index] for index, name in enumerate(_headings(model.classes))}
    if interval is not None:
        result["lower"], result["upper"] = model._experience.interval(outputs[:, 0], ahead, interval)
    echoed = {}
    for part in schema.timeline.parts:
        cells = table.column(part.name, is_time=True)
        cells = cells.dt.tz_localize(None) if cells.dtype.kind == "M" else cells
        echoed[f"input_{part.name}" if part.name in result else part.name] = cells.to_numpy()
    frame = pd.DataFrame(echoed | result).infer_objects()
    if model.classes:
        frame["prediction"] = _typed(pd.Series(result["prediction"], dtype=object), schema.label_type)
    return frame


def _headings(classes: tuple[Any, ...]) -> tuple[Any, ...]:
    """The classes 0.0 and 1.0 head their probabilities as 0 and 1."""
    whole = all(isinstance(label, int | float) and not isinstance(label, bool) and label % 1 == 0 for label in classes)
    return tuple(map(int, classes)) if whole else classes


def _typed(labels: pd.Series, label_type: dict[str, Any]) -> pd.Series:
    """In the dtype that the target had, if that can hold them all; 1 stays 1 beside 1.5 or a gap."""
    with contextlib.suppress(TypeError, ValueError, KeyError):
        if "categories" in label_type:
            return labels.astype(pd.CategoricalDtype(**label_type))
        if label_type["name"] != "bool" or labels.notna().all():
            return labels.astype(label_type["name"])
    return labels if labels.isna().any() or {int, float} <= set(map(type, labels)) else labels.infer_objects()


def _warn_of_times(table: RawTable, schema: Schema, times: np.ndarray) -> None:
    start, end = schema.periods.start(schema.trained_on[0]), schema.periods.start(schema.trained_on[1] + 1)
    troubles = {
        "no time, and so no prediction": np.isnan(times),
        "a time further from the training data than that data is long": np.abs(times - (start + end) / 2)
        > 1.5 * (end - start),
    }
    for trouble, rows in troubles.items():
        if rows.any():
            table.warnings.append(f"{counted(rows.sum(), 'row')} with {trouble} (row {some(table.cells.index[rows])})")


def _warn_of_novelty(table: RawTable, model: Model, x: np.ndarray, ahead: np.ndarray) -> None:
    experience, rows = model._experience, table.cells.index
    for column, far, ends in zip(model._schema.columns, experience.far_outside(x).T, experience.ranges, strict=False):
        if far.any() and column.kind != "category":
            seen = " to ".join(f"{end:,.6g}" for end in ends) + " days from the row's time" * (column.kind == "date")
            table.warnings.append(
                f"column {column.name!r} lies far outside what the model saw ({seen}) in {counted(far.sum(), 'row')} "
                f"(row {some(rows[far])})"
            )
    if experience.horizon and (beyond := ahead > experience.horizon).any():
        names = ", ".join(repr(part.name) for part in model._schema.timeline.parts)
        table.warnings.append(
            f"column {names} puts {counted(beyond.sum(), 'row')} up to {ahead.max():,} periods ahead, further than the "
            f"{experience.horizon} that the model was tested for (row {some(rows[beyond])}); expect larger errors, or "
            "backtest and fit with a longer --horizon"
        )
