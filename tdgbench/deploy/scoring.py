"""New rows through a model: each is scored at its own period, with warnings of what the model has not met."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tdgbench.core.data import Domain
from tdgbench.core.fitting import checked_prediction
from tdgbench.deploy.models import Model, blamed
from tdgbench.encoders.vectors import vectors_of
from tdgbench.features.calendar import Calendar
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.reading.limits import require_within
from tdgbench.reading.raw_table import Conventions, RawTable
from tdgbench.reading.typed_table import read_new
from tdgbench.tables.contents import located
from tdgbench.tables.schema import Schema
from tdgbench.wording import counted, some

FAR = 0.5  # beyond a column's range, in such ranges


@dataclass(frozen=True, eq=False)
class Predictions:
    """In the rows' order. A row with no time has NaN, and no period."""

    outputs: np.ndarray  # (rows, outputs): a value, or the probabilities of the model's classes
    periods: np.ndarray  # their labels
    ahead: np.ndarray  # periods from the last one that the model was trained on
    scales: np.ndarray  # of an anchored model: each row's usual error

    @property
    def timeless(self) -> np.ndarray:
        return np.isnan(self.outputs[:, 0])


def score_table(
    model: Model, source: Source, conventions: Conventions, kept: Sequence[str] = ()
) -> tuple[RawTable, Predictions]:
    """The table as it was read, with its warnings, and its rows' predictions."""
    schema = model._schema
    table, times, values, cells = read_new(source, schema.layout, conventions, [schema.target, *kept])
    if not schema.layout.timeline.parts:  # row order was the time
        times = np.full(len(times), schema.periods.middle(schema.trained_on[1] + 1))
    x = schema.inputs(values, times)
    contents, device = schema.layout.contents, model._fits[0].method.device
    texts = {column.name: located(column, own, source) for column, own in zip(contents, cells, strict=True)}
    vectors = {c.name: vectors_of(c, texts[c.name], table.cells.index, device) for c in contents if c.has_vectors}
    predictions = score(model, Domain(x, np.zeros(len(x)), 0.0, times, texts=texts, vectors=vectors), table.name)
    _warn_of_times(table, schema, times)
    _warn_of_novelty(table, model, x, predictions.ahead)
    _warn_of_calendar(table, model, times)
    return table, predictions


def score(model: Model, given: Domain, name: str) -> Predictions:
    """`given` has rows of any periods."""
    schema, x, times = model._schema, given.x, given.row_times
    timed = np.flatnonzero(~np.isnan(times))
    groups = pd.Series(timed).groupby(schema.periods.numbers(times[timed]))
    require_within("periods", len(groups), name, "score it in parts")
    outputs, labels = np.full((len(x), len(model.classes) or 1), np.nan), np.full(len(x), None, object)
    ahead, scales = np.zeros(len(x), np.int64), np.ones(len(x))
    for number, positions in groups:
        places, distance = positions.to_numpy(), schema.periods_ahead(int(number))
        fit = next((fit for fit in reversed(model._fits) if fit.reach <= distance), model._fits[0])
        with blamed(model.method, "predict"):
            rows = fit.features.apply(replace(given.subset(places), time=schema.periods.middle(int(number))))
            prediction = fit.features.restored(checked_prediction(fit.method, rows, fit.task), rows)
        outputs[places], scales[places] = prediction.reshape(len(places), -1), rows.scale
        labels[places], ahead[places] = schema.periods.label(int(number)), distance
    return Predictions(outputs, labels, ahead, scales)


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
    rows = table.cells.index
    for column, values, (low, high) in zip(model._schema.columns, x.T, model._ranges, strict=False):
        far = (values < low - FAR * (high - low)) | (values > high + FAR * (high - low))
        if far.any() and column.kind != "category":
            seen = f"{low:,.6g} to {high:,.6g}" + " days from the row's time" * (column.kind == "date")
            table.warnings.append(
                f"column {column.name!r} lies far outside what the model saw ({seen}) in {counted(far.sum(), 'row')} "
                f"(row {some(rows[far])})"
            )
    if model._fits[0].task.is_anchored and (past := ahead < 0).any():
        table.warnings.append(
            f"the model has only its newest history, and used that for {counted(past.sum(), 'row')} from earlier "
            "periods "
            f"(row {some(rows[past])}); to see how it would have done then, run a backtest"
        )
    if model._horizon and (beyond := ahead > model._horizon).any():
        names = ", ".join(repr(part.name) for part in model._schema.layout.timeline.parts)
        table.warnings.append(
            f"column {names} puts {counted(beyond.sum(), 'row')} up to {ahead.max():,} periods ahead, further than the "
            f"{model._horizon} that the model was tested for (row {some(rows[beyond])}); expect larger errors, or "
            f"backtest and fit with a longer {option('horizon')}"
        )


def _warn_of_calendar(table: RawTable, model: Model, times: np.ndarray) -> None:
    """A weekday or an hour is a category like any other."""
    timed = np.flatnonzero(~np.isnan(times))
    for step in (step for step in model._fits[0].features.steps if isinstance(step, Calendar)):
        for cycle, rows, names in step.unseen(times[timed]):
            table.warnings.append(
                f"the {cycle} has categories that the model has not seen, in {counted(rows.sum(), 'row')} "
                f"(row {some(table.cells.index[timed[rows]])}): {some(names, 3)}; they count as none of the known ones"
            )
