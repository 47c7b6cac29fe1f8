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
from tdgbench.tables.cells import Conventions, RawTable, key_of, tidy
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
    """
    plugins = [plugins] if isinstance(plugins, str | Path) else list(plugins)
    if out is not None:
        require_other_file(Path(out), [table, *plugins, *(model._files if isinstance(model, Model) else [model])])
        format_of(Path(out))
    if not isinstance(model, Model):
        model = load_model(model, plugins=plugins, device=device)
    rows = read_new_rows(model, table, Conventions.given(na_values, decimal, date_order))
    result = score(model, rows)
    for note in rows.notes:
        say(note)
    for message in rows.warnings:
        warn(message)
    if out is not None:
        write_table(Path(out), result)
    return result.set_axis(table.index if isinstance(table, pd.DataFrame) else range(len(result)))


def read_new_rows(model: Model, source: Source, given: Conventions) -> RawTable:
    schema = model._schema
    na_values, needed = (*schema.na_values, *given.na_values), set(map(key_of, schema.needed))
    conventions = dataclasses.replace(given, na_values=na_values, scoring=True, first_format=schema.first_format)
    table = read_table(
        source, [*schema.needed, schema.target], conventions, lambda name: key_of(tidy(name)) not in needed
    )
    if lacking := [repr(name) for name in schema.needed if not table.find(name)]:
        found = some(map(repr, table.cells), 10)
        raise TdgError(f"{table.name} lacks {some(lacking)}, which the model needs; its columns are {found}")
    return table


def score(model: Model, table: RawTable) -> pd.DataFrame:
    """A row with no time gets no prediction."""
    schema, preprocessing = model._schema, model._preprocessing
    x, times = schema.read(table)
    timed = np.flatnonzero(~np.isnan(times))
    groups = pd.Series(timed).groupby(schema.periods.numbers(times[timed]))
    require_within("periods", len(groups), table.name, "score it in parts")
    _warn_of_times(table, schema, times)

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
