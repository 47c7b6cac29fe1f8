"""New rows through a model: each is scored at its own period, with warnings of what the model has not met."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.data import Domain
from tdgbench.core.fitting import checked_prediction
from tdgbench.core.notes import Note
from tdgbench.deploy.trained import Trained, blamed
from tdgbench.errors import TdgError
from tdgbench.features.calendar import Calendar
from tdgbench.features.target import Limits
from tdgbench.options import option
from tdgbench.reading.limits import require_within
from tdgbench.wording import counted, some

FAR = 0.5  # A value is far outside a column's range if it lies beyond it by this share of the range.


@dataclass(frozen=True, eq=False)
class Predictions:
    """The answers for some rows, in their order. A row with no time has NaN, and no period."""

    outputs: np.ndarray  # (rows, outputs): a value, or the probabilities of the model's classes
    periods: np.ndarray  # their labels
    ahead: np.ndarray  # periods from the last one that the model was trained on
    scales: np.ndarray  # of an anchored model: each row's usual error

    @property
    def timeless(self) -> np.ndarray:
        return np.isnan(self.outputs[:, 0])

    @property
    def answers(self) -> np.ndarray:
        """The outputs as a metric takes them."""
        return self.outputs if self.outputs.shape[1] > 1 else self.outputs[:, 0]

    def subset(self, rows: np.ndarray) -> "Predictions":
        return Predictions(self.outputs[rows], self.periods[rows], self.ahead[rows], self.scales[rows])


def score(trained: Trained, rows: Domain, name: str) -> Predictions:
    """Return the predictions for rows of any periods, from the table called `name`."""
    span = trained.table.span
    count = len(rows.x)
    outputs = np.full((count, len(trained.table.classes) or 1), np.nan)
    labels = np.full(count, None, object)
    ahead = np.zeros(count, np.int64)
    scales = np.ones(count)
    for number, places in _by_period(trained, rows.row_times, name):
        horizon = span.periods_ahead(number)
        fit = next((fit for fit in reversed(trained.fits) if fit.min_horizon <= horizon), trained.fits[0])
        in_period = rows if len(places) == count else rows.subset(places)
        with blamed(trained.entry.name, "predict"):
            prepared = fit.features.apply(replace(in_period, time=span.periods.middle(number)))
            prediction = fit.features.restored(checked_prediction(fit.method, prepared, fit.task), prepared)
        outputs[places] = trained.record.calibration.apply(prediction).reshape(len(places), -1)
        scales[places] = prepared.scale
        labels[places] = span.periods.label(number)
        ahead[places] = horizon
    return Predictions(outputs, labels, ahead, scales)


def require_intervals(trained: Trained, level: object) -> None:
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise TdgError(f"{option('interval')} takes a share between 0 and 1, such as 0.9, not {level!r}")
    if trained.table.classes:
        raise TdgError(
            f"{option('interval')} is for regression; for classes, the probability columns say how sure the model is"
        )
    if trained.intervals.errors:
        return
    if trained.folds:
        cause = "its table has too few to measure them; fit it on more periods"
    elif trained.horizon:
        cause = "this one was fitted without them; fit it again"
    else:
        cause = "this one was fitted without them, or saved by an earlier tdgbench; fit it again"
    raise TdgError(f"intervals need a model's errors on earlier periods, and {cause}")


def bounds_of(trained: Trained, predictions: Predictions, level: float) -> np.ndarray:
    """Return (2, rows): the lower and the upper end of each interval. They are NaN where no errors were measured."""
    bounds = np.array(trained.intervals.around(predictions.answers, predictions.scales, predictions.ahead, level))
    for step in trained.fits[0].features.steps:
        if isinstance(step, Limits):
            bounds = bounds.clip(step.low, step.high)
    return bounds


def doubts_about_bounds(trained: Trained, predictions: Predictions, level: float) -> Iterator[Note]:
    """Yield a warning if some rows lie further ahead than the model's errors were measured."""
    longest = trained.intervals.longest_horizon(level)
    if (predictions.ahead > longest).any():
        effect = "get no interval" if trained.intervals.conservative else "get intervals that are too narrow"
        cure = f"fit the model with {option('horizon', int(predictions.ahead.max()))}"
        if longest < trained.horizon:
            cure = "its table is too short to measure more"
        text = f"the intervals were measured {counted(longest, 'period')} ahead, and rows further on {effect}; {cure}"
        yield Note("unmeasured-intervals", text)


def doubts_about_rows(trained: Trained, rows: Domain) -> Iterator[Note]:
    """Yield a warning for each way in which the rows' times or inputs are unlike those that the model saw."""
    assert rows.ids is not None
    yield from _unusual_times(trained, rows.row_times, rows.ids)
    yield from _unusual_inputs(trained, rows.x, rows.ids)
    yield from _unseen_calendar(trained, rows.row_times, rows.ids)


def doubts_about_horizons(trained: Trained, predictions: Predictions, ids: np.ndarray) -> Iterator[Note]:
    """Yield a warning for rows of periods that the model has learnt from, and for rows beyond its horizon."""
    is_past = (predictions.ahead <= 0) & ~predictions.timeless
    if is_past.any():
        rows = f"{counted(is_past.sum(), 'row')} (row {some(ids[is_past])})"
        source = "its newest history, which includes their own labels" if trained.series else "what it learnt from them"
        yield Note(
            "trained-periods",
            f"{rows} from periods that the model was trained on got their predictions from {source}; to see how it "
            "would have done then, run a backtest",
        )
    is_beyond = predictions.ahead > trained.horizon
    if trained.horizon and is_beyond.any():
        names = ", ".join(repr(column.name) for column in trained.table.spec.time)
        subject = f"column {names} puts" if names else "the forecast puts"
        yield Note(
            "beyond-horizon",
            f"{subject} {counted(is_beyond.sum(), 'row')} up to {predictions.ahead.max():,} periods ahead, further "
            f"than the {trained.horizon} that the model was tested for (row {some(ids[is_beyond])}); expect larger "
            f"errors, or backtest and fit with a longer {option('horizon')}",
        )


def _by_period(trained: Trained, times: np.ndarray, name: str) -> list[tuple[int, np.ndarray]]:
    """Return each period's number, with the places of its rows."""
    timed = np.flatnonzero(~np.isnan(times))
    if not len(timed):
        return []
    numbers = trained.table.span.periods.numbers(times[timed])
    order = np.argsort(numbers, kind="stable")
    numbers = numbers[order]
    starts = [0, *(np.flatnonzero(numbers[1:] != numbers[:-1]) + 1).tolist()]
    require_within("periods", len(starts), name, "score it in parts")
    ends = [*starts[1:], len(numbers)]
    return [(int(numbers[start]), timed[order[start:end]]) for start, end in zip(starts, ends, strict=True)]


def _unusual_times(trained: Trained, times: np.ndarray, ids: np.ndarray) -> Iterator[Note]:
    start, end = trained.table.span.ends
    troubles = {
        "no time, and so no prediction": np.isnan(times),
        "a time further from the training data than that data is long": (times < 2 * start - end)
        | (times > 2 * end - start),
    }
    for trouble, rows in troubles.items():
        if rows.any():
            yield Note("unusual-times", f"{counted(rows.sum(), 'row')} with {trouble} (row {some(ids[rows])})")


def _unusual_inputs(trained: Trained, x: np.ndarray, ids: np.ndarray) -> Iterator[Note]:
    if not len(trained.table.ranges):
        return
    low, high = trained.table.ranges.T
    is_far = (x < low - FAR * (high - low)) | (x > high + FAR * (high - low))
    for place in np.flatnonzero(is_far.any(axis=0)):
        column = trained.table.x_columns[place]
        if column.kind != "category":
            seen = f"{low[place]:,.6g} to {high[place]:,.6g}"
            if column.kind == "date":
                seen += " days from the row's time"
            rows = f"{counted(is_far[:, place].sum(), 'row')} (row {some(ids[is_far[:, place]])})"
            yield Note("out-of-range", f"column {column.name!r} lies far outside what the model saw ({seen}) in {rows}")


def _unseen_calendar(trained: Trained, times: np.ndarray, ids: np.ndarray) -> Iterator[Note]:
    """A weekday or an hour is a category like any other."""
    timed = np.flatnonzero(~np.isnan(times))
    for step in trained.fits[0].features.steps:
        if isinstance(step, Calendar):
            for cycle, rows, names in step.unseen(times[timed]):
                yield Note(
                    "unseen-categories",
                    f"the {cycle} has categories that the model has not seen, in {counted(rows.sum(), 'row')} "
                    f"(row {some(ids[timed[rows]])}): {some(names, 3)}; they count as none of the known ones",
                )
