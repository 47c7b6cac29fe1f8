"""The rows of the periods to come, for a model that needs no input but the entity and the time."""

import itertools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tdgbench.core.data import Dataset
from tdgbench.core.dates import DAY
from tdgbench.core.periods import Periods
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.limits import require_within
from tdgbench.tables.fitted_table import FittedTable
from tdgbench.wording import some

ACTIVE_PERIODS = 3  # A series with no row in this many last periods has stopped.
WEEK = 7 * DAY


@dataclass(frozen=True, eq=False)
class ActiveSeries:
    """The series that go on, and when in a period their rows fall."""

    x: np.ndarray  # (series, columns): their codes and their fixed attributes; NaN in the other columns
    varying: tuple[int, ...]  # the inputs that change within a series, which the future does not give
    span: Periods  # In each of these, rows fall at the `offsets`:
    offsets: np.ndarray  # seconds from its start or, if negative, from its end
    withheld: tuple[int, ...] = ()  # the attributes that are left out of x, and kept with the rows

    @classmethod
    def of(cls, dataset: Dataset) -> Self | None:
        """Return the active series of a data set, or None if it has no series."""
        if not dataset.has_history or not dataset.periods:
            return None
        task = dataset.raw_task
        x = np.concatenate([domain.x for domain in dataset.domains])
        series = task.series_of(x)
        newest_row = np.zeros(series.max() + 1, np.int64)
        np.maximum.at(newest_row, series, np.arange(len(x)))
        varying = tuple(
            place
            for place in task.places_with_role("input")
            if task.columns[place].kind == "date"
            or not np.array_equal(x[:, place], x[newest_row[series], place], equal_nan=True)
        )
        recent_times = np.concatenate([domain.row_times for domain in dataset.domains[-ACTIVE_PERIODS:]])
        active = x[newest_row[newest_row >= len(x) - len(recent_times)]]
        active[:, [*varying, *task.places_with_role("past")]] = np.nan
        return cls(active, varying, *_rhythm(np.unique(recent_times), dataset.periods))

    def without_attributes(self, fitted: FittedTable) -> Self:
        """Return the series with their names alone, which is safe to send."""
        inputs = [place for place, column in enumerate(fitted.x_columns) if column.role == "input"]
        x = self.x.copy()
        x[:, inputs] = np.nan
        return replace(self, x=x, withheld=tuple(place for place in inputs if place not in self.varying))

    def times_in(self, start: float, end: float) -> np.ndarray:
        """Return the times of one series' rows in a period."""
        first, last = self.span.numbers(np.array([start, end])).tolist()
        parts = []
        for number in range(first, last + 1):
            anchors = np.where(self.offsets < 0, self.span.start(number + 1), self.span.start(number))
            parts.append(anchors + self.offsets)
        times = np.concatenate(parts)
        return np.sort(times[(times >= start) & (times < end)])


def future_rows(series: ActiveSeries | None, fitted: FittedTable, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the inputs and the times of every active series' next `count` periods, series by series."""
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise TdgError(f"{option('periods')} must be at least 1, and a whole number, not {count!r}")
    require_within("periods", count, "the forecast", "ask for fewer")
    periods = fitted.span.periods
    if series is None:
        inputs = tuple(place for place, column in enumerate(fitted.x_columns) if column.role != "past")
        series = ActiveSeries(np.full((1, len(fitted.x_columns)), np.nan), inputs, periods, np.zeros(1))
    lacking = [fitted.x_columns[place].name for place in series.varying] + [column.name for column in fitted.contents]
    if lacking:
        raise TdgError(
            f"the model needs {some(map(repr, lacking), 10)} for each future row; give it a file that has them, "
            f"or fit it again with {option('past', ','.join(lacking))} or {option('drop', ','.join(lacking))}"
        )
    numbers = itertools.islice(fitted.span.coming(), count)
    times = np.concatenate([series.times_in(periods.start(number), periods.start(number + 1)) for number in numbers])
    require_within("rows", len(times) * len(series.x), "the forecast", "ask for fewer periods")
    return series.x.repeat(len(times), axis=0), np.tile(times, len(series.x))


def _rhythm(times: np.ndarray, periods: Periods) -> tuple[Periods, np.ndarray]:
    """Return the span and the offsets at which rows come.

    That is one time a period, a quarter or a month; or else the hours of a day, or the weekdays and hours of a week.
    """
    spans = [periods, Periods("quarter"), Periods("month")]
    for span in spans:
        if not periods.calendar or len(np.unique(span.numbers(times))) == len(times):
            number = int(span.numbers(times[-1:])[0])
            since_start = times[-1:] - span.start(number)
            until_end = span.start(number + 1) - times[-1:]
            return span, since_start if since_start <= until_end else -until_end
    span = Periods("day" if periods.every == "day" or np.ptp(times) < 2 * WEEK else "week")
    offsets = np.unique((times - span.start(0)) % (span.start(1) - span.start(0)))
    if len(offsets) > len(times) / 2:
        offsets = np.unique(offsets // 3600 * 3600)
    return span, offsets
