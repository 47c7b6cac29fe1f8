"""The rows of the periods to come, for a model that needs no input but the entity and the time."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tdgbench.core.data import Dataset
from tdgbench.core.dates import DAY
from tdgbench.core.periods import Periods
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.limits import require_within
from tdgbench.tables.schema import Schema
from tdgbench.wording import some

LIVE_PERIODS = 3  # a series with no row in as many last periods has stopped
WEEK = 7 * DAY


@dataclass(frozen=True, eq=False)
class Live:
    """The series that go on, and when in a period their rows fall."""

    x: np.ndarray  # (series, columns): their codes and the inputs that never change within a series; else NaN
    varying: tuple[int, ...]  # the other inputs, which the future does not give
    # In each of these spans, rows fall at the `offsets`: seconds from its start or, if negative, from its end.
    span: Periods
    offsets: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset) -> Self | None:
        if not dataset.has_history or not (periods := dataset.periods):
            return None
        columns = dataset.raw_task.columns
        entity = [place for place, column in enumerate(columns) if column.role == "entity"]
        x = np.concatenate([domain.x for domain in dataset.domains])
        series = pd.DataFrame(x).assign(all=0).groupby([*entity, "all"]).ngroup().to_numpy()
        newest = np.zeros(series.max() + 1, np.int64)
        np.maximum.at(newest, series, np.arange(len(x)))
        same = [np.array_equal(values, values[newest[series]], equal_nan=True) for values in x.T]
        varying = tuple(place for place, column in enumerate(columns) if not same[place] or column.kind == "date")
        times = np.concatenate([domain.row_times for domain in dataset.domains[-LIVE_PERIODS:]])
        live = x[newest[newest >= len(x) - len(times)]]
        live[:, varying] = np.nan

        return cls(live, varying, *_rhythm(np.unique(times), periods))

    def times_in(self, start: float, end: float) -> np.ndarray:
        first, last = self.span.numbers(np.array([start, end])).tolist()
        ends = [(self.span.start(number), self.span.start(number + 1)) for number in range(first, last + 1)]
        times = np.concatenate([np.where(self.offsets < 0, high, low) + self.offsets for low, high in ends])
        return np.sort(times[(times >= start) & (times < end)])


def _rhythm(times: np.ndarray, periods: Periods) -> tuple[Periods, np.ndarray]:
    """One time a period, a quarter or a month; or else the hours of a day, or the weekdays and hours of a week."""
    calendar = list(map(Periods, ("quarter", "month"))) if periods.calendar else []
    for span in (periods, *calendar):
        if not periods.calendar or len(np.unique(span.numbers(times))) == len(times):
            number = int(span.numbers(times[-1:])[0])
            since, until = times[-1:] - span.start(number), times[-1:] - span.start(number + 1)
            return span, since if since <= -until else until
    span = Periods("day" if periods.every == "day" or np.ptp(times) < 2 * WEEK else "week")
    offsets = np.unique((times - span.start(0)) % (span.start(1) - span.start(0)))
    return span, offsets if len(offsets) <= len(times) / 2 else np.unique(offsets // 3600 * 3600)


def future_rows(live: Live | None, schema: Schema, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and times of every live series' next `count` periods, series by series."""
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise TdgError(f"{option('periods')} must be at least 1, and a whole number, not {count!r}")
    require_within("periods", count, "the forecast", "ask for fewer")
    if live is None:
        live = Live(np.zeros((1, len(schema.columns))), tuple(range(len(schema.columns))), schema.periods, np.zeros(1))
    if lacking := [column.name for column in (*(schema.columns[p] for p in live.varying), *schema.layout.contents)]:
        raise TdgError(
            f"the model needs {some(map(repr, lacking), 10)} for each future row; give it a file that has them, "
            f"or fit it again with {option('drop', ','.join(lacking))}"
        )
    numbers, periods = itertools.islice(schema.coming(), count), schema.periods
    times = np.concatenate([live.times_in(periods.start(number), periods.start(number + 1)) for number in numbers])
    require_within("rows", len(times) * len(live.x), "the forecast", "ask for fewer periods")
    return live.x.repeat(len(times), axis=0), np.tile(times, len(live.x))
