"""From a published table of entities over time to the recipe of a panel."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench import CYCLES, Column, DataFile, Domain, NamedDomains, Periods, Recipe, Task

from ._frames import codes_of, date_column, levels_of


def panel(
    name: str,
    read: Callable[[Path], pd.DataFrame],
    file: DataFile,
    *,
    entity: Sequence[str],
    every: str,
    target: str,
    domain_count: int,
    final: int = 6,
    numbers: Sequence[str] = (),
    categories: Sequence[str] = (),
    classes: tuple[str, ...] = (),
    date_name: str = "date",
    **shown: Any,
) -> Recipe:
    """`read` gives the named columns and a `date`. `numbers` and `categories` are the inputs that are known ahead."""
    inputs = (
        *(Column(name, "category", "entity") for name in entity),
        *(Column(name, "category") for name in categories),
        *map(Column, numbers),
    )
    columns = (date_column(date_name), Column(target, "category" if classes else "number", "target"), *inputs)
    return Recipe(
        name,
        Task("classification" if classes else "regression", (len(inputs),), classes),
        domain_count,
        partial(_domains, read, columns, target, Periods(every)),
        (file,),
        group="panel",
        most_folds=final,
        columns=columns,
        periods=Periods(every),
        calendar=CYCLES,
        **shown,
    )


def _domains(
    read: Callable[[Path], pd.DataFrame], columns: Sequence[Column], target: str, periods: Periods, path: Path
) -> NamedDomains:
    """Categories are coded in alphabetical order. A row's id is its place in the file, from 0."""
    table = read(path).dropna(subset=target).sort_values("date", kind="stable")
    inputs = [column for column in columns if column.is_in_x]
    levels = {column.name: levels_of(table[column.name]) for column in inputs if column.kind == "category"}
    for name in levels:
        table[name] = codes_of(table[name])
    times = (table["date"] - pd.Timestamp(0)).dt.total_seconds()
    domains = [
        Domain(
            rows[[column.name for column in inputs]].to_numpy(np.float64),
            rows[target].to_numpy(np.int64 if rows[target].dtype.kind == "b" else np.float64),
            periods.middle(int(number)),
            times[rows.index].to_numpy(),
            rows.index.to_numpy(),
            dates=rows["date"].to_numpy("datetime64[ms]"),
        )
        for number, rows in table.groupby(periods.numbers(times.to_numpy()))
    ]
    return NamedDomains(domains, tuple(replace(column, levels=levels.get(column.name, ())) for column in columns))
