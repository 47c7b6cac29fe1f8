"""From a published table to domains, with its columns' names and its dates."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from tdgbench import Column, NamedDomains, domains_by_period

GITHUB = "https://raw.githubusercontent.com"
RDATASETS = f"{GITHUB}/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv"


def domains_of(
    table: pd.DataFrame,
    categories: Sequence[str],
    y: pd.Series,
    clock: pd.Series,
    count: int,
    dates: pd.Series,
) -> NamedDomains:
    """The inputs are `categories`, coded in alphabetical order, and then the table's other columns.

    `clock` is each row's time in periods: period k runs from k to k + 1, and the last of `count` takes what is left.
    A domain's time, k, stands for its middle. The names of `y` and `dates` become those of their columns.
    """
    numbers = table.drop(columns=list(categories))
    codes = pd.DataFrame({name: codes_of(table[name]) for name in categories}, table.index)
    x = pd.concat([codes, numbers], axis=1).to_numpy(np.float64)
    labels = y.to_numpy(np.int64 if y.dtype.kind == "b" else np.float64)
    times = clock.to_numpy(np.float64)
    periods = times.astype(int).clip(0, count - 1)
    order = np.argsort(times, kind="stable")
    domains = domains_by_period(x[order], labels[order], periods[order], times[order] - 0.5, dates=dates.iloc[order])
    columns = (
        date_column(str(dates.name)),
        *(Column(name, "category", levels=levels_of(table[name])) for name in categories),
        *number_columns(numbers.columns),
        Column(str(y.name), "category" if y.dtype.kind == "b" else "number", "target"),
    )
    return NamedDomains(domains, columns)


def codes_of(cells: pd.Series) -> pd.Series:
    """Returns each cell's index in `levels_of(cells)`, and NaN for a gap."""
    return cells.astype("category").cat.codes.where(cells.notna())


def levels_of(cells: pd.Series) -> tuple[str, ...]:
    """Returns the categories' names. A number that was read as 7.0 is named 7."""
    levels = cells.astype("category").cat.categories
    return tuple(f"{level:.15g}" if isinstance(level, float) else str(level) for level in levels)


def number_columns(names: Iterable[object]) -> tuple[Column, ...]:
    return tuple(Column(str(name)) for name in names)


def pixel_columns(side: int) -> tuple[Column, ...]:
    """Returns the columns of a square grey image, row by row."""
    return number_columns(f"pixel_{row}_{column}" for row in range(side) for column in range(side))


def date_column(name: str = "date") -> Column:
    return Column(name, "date", "time")


def class_column(name: str, levels: tuple[str, ...] = ()) -> Column:
    """Returns the target of a classification. `levels` names classes that the task only numbers."""
    return Column(name, "category", "target", levels)


def in_months(dates: pd.Series, first: str) -> pd.Series:
    """Calendar months since the start of the month `first`, with the fraction at each day's noon."""
    start = pd.Timestamp(first)
    whole = 12 * (dates.dt.year - start.year) + dates.dt.month - start.month
    return whole + (dates.dt.day - 0.5) / dates.dt.days_in_month
