"""From a published table to domains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tdgbench import Domain, domains_by_period

GITHUB = "https://raw.githubusercontent.com"
RDATASETS = f"{GITHUB}/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv"


def domains_of(
    table: pd.DataFrame, categories: Sequence[str], y: pd.Series, clock: pd.Series, count: int
) -> list[Domain]:
    """The inputs are `categories`, coded in alphabetical order, and then the table's other columns.

    `clock` is each row's time in periods: period k runs from k to k + 1, and the last of `count` takes what is left.
    A domain's time, k, stands for its middle.
    """
    codes = {name: table[name].astype("category").cat.codes.where(table[name].notna()) for name in categories}
    x = pd.concat([pd.DataFrame(codes, table.index), table.drop(columns=list(categories))], axis=1).to_numpy(np.float64)
    order = np.argsort(times := clock.to_numpy(np.float64), kind="stable")
    labels = y.to_numpy(np.int64 if y.dtype.kind == "b" else np.float64)
    return domains_by_period(x[order], labels[order], times[order].astype(int).clip(0, count - 1), times[order] - 0.5)


def in_months(dates: pd.Series, first: str) -> pd.Series:
    """Calendar months since the start of the month `first`, with the fraction at each day's noon."""
    start = pd.Timestamp(first)
    whole = 12 * (dates.dt.year - start.year) + dates.dt.month - start.month
    return whole + (dates.dt.day - 0.5) / dates.dt.days_in_month
