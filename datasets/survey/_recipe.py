"""What the survey's tables share: how a cleaned table becomes a recipe, and how a date becomes a time in periods."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import Column, DataFile, Domain, NamedDomains, Recipe, Task

from .._frames import class_column, codes_of, date_column, levels_of, number_columns

MOST_ROWS = 2000  # In one period.
ORDER = 70


def survey_table(
    name: str,
    read: Callable[..., pd.DataFrame],
    files: Sequence[DataFile],
    *,
    periods: int,
    target: str,
    numbers: Sequence[str],
    categories: Sequence[str] = (),
    classes: tuple[str | int, ...] = (),
    unit: str = "",
) -> Recipe:
    """Return the recipe of one table.

    `read` takes the files' paths, and returns the inputs and the target with these further columns:

    - `date`;
    - `time`, in periods from any origin, so that its whole part is the row's period;
    - `group`, only if rows give each other's label away.

    A target of classes holds those classes, or True for the second of two. Rows without a target are left out.
    """
    return Recipe(
        name,
        Task("classification" if classes else "regression", (len(categories) + len(numbers),), classes),
        periods,
        partial(_domains, read, tuple(categories), tuple(numbers), target, classes),
        tuple(files),
        label=name.capitalize(),
        unit=unit,
        order=ORDER,
        categorical=tuple(range(len(categories))),
        group="survey",
        final_periods={"survey": 4},
    )


def in_months(dates: pd.Series) -> pd.Series:
    """Return the calendar months since the start of year 0, with the share of its own month that a date has passed."""
    days_passed = dates.dt.day - 1 + hour_of_day(dates) / 24
    return 12 * dates.dt.year + dates.dt.month - 1 + days_passed / dates.dt.days_in_month


def in_quarters(dates: pd.Series) -> pd.Series:
    return in_months(dates) / 3


def in_years(dates: pd.Series) -> pd.Series:
    return in_months(dates) / 12


def within(periods: pd.Series, times: pd.Series) -> pd.Series:
    """Return the times, with any that falls outside its row's period moved to that period's edge."""
    return times.clip(periods, periods + 0.999)


def hour_of_day(dates: pd.Series) -> pd.Series:
    return dates.dt.hour + dates.dt.minute / 60


def first_day_of(years: pd.Series) -> pd.Series:
    """Return 1 January of each year, as the date of a row that has only a year."""
    return pd.to_datetime(years.astype(int).astype(str), format="%Y")


def drawn(periods: np.ndarray) -> np.ndarray:
    """Return the ascending indices of at most `MOST_ROWS` rows of each period, by a draw that looks at no cell."""
    kept = []
    for period in np.unique(periods):
        rows = np.flatnonzero(periods == period)
        # Unlike NumPy's newer generators, this one promises the same numbers in every version.
        kept.append(np.random.RandomState(period).permutation(rows)[:MOST_ROWS])
    return np.sort(np.concatenate(kept))


def _domains(
    read: Callable[..., pd.DataFrame],
    categories: tuple[str, ...],
    numbers: tuple[str, ...],
    target: str,
    classes: tuple[str | int, ...],
    *paths: Path,
) -> NamedDomains:
    """Periods are numbered from 0, with a gap for one that is absent. A domain's number stands for its middle."""
    table = read(*paths).dropna(subset=[target, "time"]).sort_values("time", kind="stable")
    times = table["time"].to_numpy(np.float64)
    times = times - np.floor(times[0])
    rows = drawn(times.astype(np.int64))
    table = table.iloc[rows]
    times = times[rows]

    inputs = [*(codes_of(table[name]) for name in categories), *(table[name] for name in numbers)]
    x = np.column_stack([cells.to_numpy(np.float64) for cells in inputs])
    y = _labels(table[target], classes)
    dates = table["date"].to_numpy("datetime64[ms]")
    groups = pd.factorize(table["group"])[0] if "group" in table else None
    domains = []
    for period in np.unique(times.astype(np.int64)):
        rows = np.flatnonzero(times.astype(np.int64) == period)
        row_groups = None if groups is None else groups[rows]
        domains.append(Domain(x[rows], y[rows], float(period), times[rows] - 0.5, groups=row_groups, dates=dates[rows]))

    columns = (
        date_column(),
        *(Column(name, "category", levels=levels_of(table[name])) for name in categories),
        *number_columns(numbers),
        class_column(target) if classes else Column(target, role="target"),
    )
    return NamedDomains(domains, columns)


def _labels(cells: pd.Series, classes: tuple[str | int, ...]) -> np.ndarray:
    if not classes:
        return cells.to_numpy(np.float64)
    if cells.dtype.kind == "b":
        return cells.to_numpy(np.int64)
    return cells.map(classes.index).to_numpy(np.int64)
