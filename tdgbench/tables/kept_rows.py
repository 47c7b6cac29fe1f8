"""The rows that a model keeps, so that later ones can join them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.reading.limits import LIMITS
from tdgbench.tables.schema import Schema

MOST_BYTES = 80_000_000
FEWEST_PERIODS = 4  # that are kept, whatever their size


@dataclass(frozen=True, eq=False)
class KeptRows:
    """In order of time. An image is kept as its vector, and a text as it is."""

    x: np.ndarray
    y: np.ndarray
    times: np.ndarray
    texts: dict[str, list[str]]
    vectors: dict[str, np.ndarray]
    calendar: tuple[str, ...]  # these two as in a `Dataset`
    one_series: bool

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """The newest periods that fit the limits."""
        texts = [column.name for column in dataset.contents if column.kind == "text"]

        def size(rows: Domain) -> int:
            arrays = (rows.x, rows.y, rows.row_times, *rows.vectors.values())
            return sum(own.nbytes for own in arrays) + sum(sum(map(len, rows.texts[name])) for name in texts)

        sizes = np.cumsum([size(domain) for domain in reversed(dataset.domains)])
        count = min(max(FEWEST_PERIODS, int(np.count_nonzero(sizes <= MOST_BYTES))), LIMITS["periods"])
        rows = Domain.joined(dataset.domains[-count:])
        cells = {name: rows.texts[name].tolist() for name in texts}
        return cls(rows.x, rows.y, rows.row_times, cells, dict(rows.vectors), dataset.calendar, dataset.one_series)

    def rows(self, schema: Schema) -> Domain:
        blank = [""] * len(self.y)
        texts = {c.name: np.array(self.texts.get(c.name, blank), object) for c in schema.layout.contents}
        return Domain(self.x, self.y, 0.0, self.times, np.zeros(len(self.y), np.int64), texts, self.vectors)

    def dataset(self, rows: Domain, schema: Schema, classes: Sequence[Any]) -> Dataset:
        """Of these `rows`, which are the kept ones with any changes."""
        rows = rows.subset(np.argsort(rows.row_times, kind="stable"))
        return Dataset(
            "table",
            schema.domains(rows),
            Task("classification" if classes else "regression", rows.x.shape[1:], tuple(classes)),
            label=schema.target,
            columns=(*schema.time_columns, *schema.columns, *schema.layout.contents),
            periods=schema.periods,
            calendar=self.calendar,
            one_series=self.one_series,
            positive=schema.positive,
        )


def replaced_by(old: Domain, new: Domain, schema: Schema) -> np.ndarray:
    """Which old rows give way: those of a series and a period that the new rows have too.

    Where a series has several rows a period, the new ones may only go on with it, and old ones outside their span stay.
    """
    entity = [place for place, column in enumerate(schema.columns) if column.role == "entity"]
    before, after = (
        pd.MultiIndex.from_arrays([schema.periods.numbers(rows.row_times), *rows.x[:, entity].T]) for rows in (old, new)
    )
    within = (old.row_times >= new.row_times.min()) & (old.row_times <= new.row_times.max())
    return before.isin(after) & (within | (before.duplicated().mean() < 0.01))
