"""New rows through a model: each is scored at its own period, with warnings of what the model has not met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Domain
from tdgbench.core.fitting import checked_prediction
from tdgbench.deploy.models import Model, blamed
from tdgbench.errors import TdgError
from tdgbench.features.calendar import Calendar
from tdgbench.features.target import Limits
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.reading.limits import require_within
from tdgbench.reading.raw_table import Conventions, RawTable
from tdgbench.tables.labelled_rows import new_rows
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

    @property
    def answers(self) -> np.ndarray:
        """As a metric takes them."""
        return self.outputs if self.outputs.shape[1] > 1 else self.outputs[:, 0]

    def subset(self, rows: np.ndarray) -> "Predictions":
        return Predictions(*(own[rows] for own in vars(self).values()))


def score_table(
    model: Model, source: Source, conventions: Conventions, kept: Sequence[str] = ()
) -> tuple[RawTable, Predictions]:
    """The table as it was read, with its warnings, and its rows' predictions."""
    table, rows = new_rows(source, model._schema, conventions, kept, model._fits[0].method.device)
    predictions = score(model, rows, table.name)
    warn_of_rows(table, model, rows, predictions.ahead)
    return table, predictions


def warn_of_rows(table: RawTable, model: Model, rows: Domain, ahead: np.ndarray) -> None:
    assert rows.ids is not None
    table.warnings.extend(_of_times(rows.ids, model._schema, rows.row_times))
    table.warnings.extend(_of_novelty(rows.ids, model, rows.x, ahead))
    table.warnings.extend(_of_calendar(rows.ids, model, rows.row_times))


def score(model: Model, given: Domain, name: str) -> Predictions:
    """`given` has rows of any periods."""
    schema, x, times = model._schema, given.x, given.row_times
    timed = np.flatnonzero(~np.isnan(times))
    numbers, groups, sizes = np.unique(schema.periods.numbers(times[timed]), return_inverse=True, return_counts=True)
    require_within("periods", len(numbers), name, "score it in parts")
    outputs, labels = np.full((len(x), len(model.classes) or 1), np.nan), np.full(len(x), None, object)
    ahead, scales = np.zeros(len(x), np.int64), np.ones(len(x))
    for number, places in zip(
        numbers, np.split(timed[np.argsort(groups, kind="stable")], sizes.cumsum()), strict=False
    ):
        distance = schema.periods_ahead(int(number))
        fit = next((fit for fit in reversed(model._fits) if fit.reach <= distance), model._fits[0])
        with blamed(model.method, "predict"):
            rows = fit.features.apply(replace(given.subset(places), time=schema.periods.middle(int(number))))
            prediction = fit.features.restored(checked_prediction(fit.method, rows, fit.task), rows)
        prediction = model._record.calibration.apply(prediction)
        outputs[places], scales[places] = prediction.reshape(len(places), -1), rows.scale
        labels[places], ahead[places] = schema.periods.label(int(number)), distance
    return Predictions(outputs, labels, ahead, scales)


def require_intervals(model: Model, level: object) -> None:
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise TdgError(f"{option('interval')} takes a share between 0 and 1, such as 0.9, not {level!r}")
    if model.classes:
        raise TdgError(
            f"{option('interval')} is for regression; for classes, the probability columns say how sure the model is"
        )
    if not model._intervals.errors:
        cause = "was fitted without them" if model._horizon else "was saved by an earlier tdgbench, without them"
        raise TdgError(f"intervals need a model's errors on earlier periods, and this one {cause}; fit it again")


def bounds_of(model: Model, predictions: Predictions, level: float) -> np.ndarray:
    """(2, rows): the lower and the upper end of each interval."""
    bounds = model._intervals.around(predictions.answers, predictions.scales, predictions.ahead, level)
    caps = [step.high for step in model._fits[0].features.steps if isinstance(step, Limits)]
    return np.minimum(bounds, min(caps, default=np.inf))


def _of_times(ids: np.ndarray, schema: Schema, times: np.ndarray) -> Iterator[str]:
    start, end = schema.periods.start(schema.trained_on[0]), schema.periods.start(schema.trained_on[1] + 1)
    troubles = {
        "no time, and so no prediction": np.isnan(times),
        "a time further from the training data than that data is long": np.abs(times - (start + end) / 2)
        > 1.5 * (end - start),
    }
    for trouble, rows in troubles.items():
        if rows.any():
            yield (f"{counted(rows.sum(), 'row')} with {trouble} (row {some(ids[rows])})")


def _of_novelty(ids: np.ndarray, model: Model, x: np.ndarray, ahead: np.ndarray) -> Iterator[str]:
    for column, values, (low, high) in zip(model._schema.columns, x.T, model._ranges, strict=False):
        far = (values < low - FAR * (high - low)) | (values > high + FAR * (high - low))
        if far.any() and column.kind != "category":
            seen = f"{low:,.6g} to {high:,.6g}" + " days from the row's time" * (column.kind == "date")
            yield (
                f"column {column.name!r} lies far outside what the model saw ({seen}) in {counted(far.sum(), 'row')} "
                f"(row {some(ids[far])})"
            )
    if model._fits[0].task.is_anchored and (past := ahead < 0).any():
        yield (
            f"the model has only its newest history, and used that for {counted(past.sum(), 'row')} from earlier "
            "periods "
            f"(row {some(ids[past])}); to see how it would have done then, run a backtest"
        )
    if model._horizon and (beyond := ahead > model._horizon).any():
        names = ", ".join(repr(part.name) for part in model._schema.layout.timeline.parts)
        yield (
            f"column {names} puts {counted(beyond.sum(), 'row')} up to {ahead.max():,} periods ahead, further than the "
            f"{model._horizon} that the model was tested for (row {some(ids[beyond])}); expect larger errors, or "
            f"backtest and fit with a longer {option('horizon')}"
        )


def _of_calendar(ids: np.ndarray, model: Model, times: np.ndarray) -> Iterator[str]:
    """A weekday or an hour is a category like any other."""
    timed = np.flatnonzero(~np.isnan(times))
    for step in (step for step in model._fits[0].features.steps if isinstance(step, Calendar)):
        for cycle, rows, names in step.unseen(times[timed]):
            yield (
                f"the {cycle} has categories that the model has not seen, in {counted(rows.sum(), 'row')} "
                f"(row {some(ids[timed[rows]])}): {some(names, 3)}; they count as none of the known ones"
            )
