"""Cutting a table's arrays into domains, by periods that are numbers or dates."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tdgbench.console import warn
from tdgbench.core.data import Domain
from tdgbench.core.dates import seconds_of
from tdgbench.errors import TdgError

FEWEST_USUAL_ROWS = 3  # in a period; fewer suggests that timestamps were taken for periods


def domains_by_period(
    x: ArrayLike,
    y: ArrayLike,
    period: ArrayLike,
    times: ArrayLike | None = None,
    texts: Mapping[str, Any] | None = None,
    dates: ArrayLike | None = None,
) -> list[Domain]:
    """One domain for each distinct value of `period`, which becomes its time. Rows keep their order.

    Args:
        period: Numbers, or dates such as `frame["date"].dt.to_period("M")`. A date's time is its seconds since 1970,
            on its own clock.
        times: Each row's own time, in the unit of `period`, or as a date if the periods are dates.
        texts: Each column of text or images, by name.
        dates: Each row's date, for `Dataset.to_frame` alone. By default, the `times` or periods if these are dates.

    Example:
        >>> domains = tdgbench.domains_by_period(np.zeros((7, 2)), np.arange(7.0), [2020] * 3 + [2021] * 4)
        >>> [(domain.time, len(domain.y)) for domain in domains]
        [(2020.0, 3), (2021.0, 4)]
    """
    periods = _numbers_or_dates("period", period)
    row_times = None if times is None else _numbers_or_dates("times", times)
    if row_times is not None and _are_dates(row_times) and not _are_dates(periods):
        raise TdgError(
            "times holds dates and period holds numbers, so they have no unit in common; "
            'give the periods as dates too, as in frame["date"].dt.to_period("Y")'
        )
    whole = Domain(
        np.asarray(x),
        np.asarray(y),
        0.0,
        times=None if row_times is None else _as_numbers(row_times),
        texts={name: np.asarray(cells, object) for name, cells in (texts or {}).items()},
        dates=_row_dates(dates, row_times, periods),
    )
    arrays = [whole.x, whole.y, whole.times, whole.dates, *whole.texts.values()]
    if any(array is not None and array.shape[:1] != periods.shape for array in arrays):
        raise TdgError("x, y, period and times must have the same number of rows, as must the dates and the texts")

    starts, sizes = np.unique(_as_numbers(periods), return_counts=True)
    if len(periods) and np.median(sizes) < FEWEST_USUAL_ROWS:
        example = 'frame["date"].dt.to_period("M")' if _are_dates(periods) else "day // 30"
        warn(
            f"{len(periods):,} rows fall into {len(starts):,} periods, which leaves too few in each to test on; "
            f"round the times to periods first, as in {example}, and give the exact ones as times"
        )
    groups = np.split(np.argsort(periods, kind="stable"), sizes.cumsum()[:-1])
    return [
        dataclasses.replace(whole.subset(rows), time=float(start)) for start, rows in zip(starts, groups, strict=False)
    ]


def _row_dates(dates: ArrayLike | None, times: np.ndarray | None, periods: np.ndarray) -> np.ndarray | None:
    if dates is None:
        return next((values for values in (times, periods) if values is not None and _are_dates(values)), None)
    given = _numbers_or_dates("dates", dates)
    if not _are_dates(given):
        raise TdgError("dates must hold dates, not numbers")
    return given


def _numbers_or_dates(argument: str, given: ArrayLike) -> np.ndarray:
    """Returns an array of numbers or of `datetime64`, with no gap."""
    values = np.asarray(given)
    if values.ndim != 1:
        raise TdgError(f"{argument} must hold one value for each row, but has the shape {values.shape}")
    if values.dtype.kind not in "biufM":
        values = _parsed(argument, values)
    if (gaps := np.flatnonzero(np.isnan(values))).size:
        raise TdgError(f"{argument} has no value in row {gaps[0]}, counted from 0; leave out such rows")
    return values.astype("datetime64[ms]") if _are_dates(values) else values


def _parsed(argument: str, values: np.ndarray) -> np.ndarray:
    """Reads text, Python's dates and pandas' periods. A date with a time zone keeps the hour that its clock shows."""
    import pandas as pd  # a worker process can do without it

    cells = pd.Series(values).infer_objects()
    if isinstance(cells.dtype, pd.PeriodDtype):
        return cells.dt.start_time.to_numpy()
    if cells.dtype.kind not in "Mm" and pd.to_numeric(cells.dropna(), errors="coerce").notna().all():
        return pd.to_numeric(cells).to_numpy(np.float64)
    try:
        return pd.to_datetime(cells, format="ISO8601").dt.tz_localize(None).to_numpy()
    except (ValueError, TypeError, AttributeError):
        raise TdgError(
            f"{argument} must hold numbers, or dates in one time zone, and it starts with {str(values[0])!r}; "
            "read dates that are not written like 2024-01-31 with pd.to_datetime first"
        ) from None


def _are_dates(values: np.ndarray) -> bool:
    return values.dtype.kind == "M"


def _as_numbers(values: np.ndarray) -> np.ndarray:
    return seconds_of(values) if _are_dates(values) else values.astype(np.float64)
