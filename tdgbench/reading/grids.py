"""The cells of a text file or a sheet, before its header is known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import pandas as pd

from tdgbench.reading.cells import keys_of, tidy_column
from tdgbench.reading.limits import require_size

HEAD_ROWS = 100  # the header is looked for in this many rows
_BATCH_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows that hold anything, indexed by the numbers that a user sees. The columns are numbered from 0."""

    name: str
    cells: pd.DataFrame
    written: pd.DataFrame  # the cells before they were tidied
    lengths: pd.Series  # the number of cells in each row as it was written, with the empty ones
    delimiter: str  # a sheet has none
    sheet: str = ""  # the sheet's name, if messages must tell it from others


def grid_of_cells(name: str, written: pd.DataFrame, lengths: pd.Series, delimiter: str) -> Grid:
    """Return the grid of a frame's untidy cells."""
    columns = {place: tidy_column(cells) for place, cells in written.items()}
    tidied = pd.DataFrame(columns)
    if all(cells.hasnans for cells in columns.values()):  # one full column shows that no row is empty
        tidied = tidied.dropna(how="all")
    return Grid(name, tidied, written, lengths, delimiter)


def grid_of_records(name: str, records: Iterable[tuple[int, Sequence[Any]]], delimiter: str, dtype: Any) -> Grid:
    """Return the grid of numbered rows of any lengths. They are taken in batches, so that limits apply early."""
    remaining = iter(records)
    batches = [pd.DataFrame()]
    lengths = {}
    width = 0
    while batch := list(islice(remaining, _BATCH_ROWS)):
        rows = {}
        for number, record in batch:
            end = _end_of_cells(record)
            if end > 0:
                rows[number] = record[:end]
                lengths[number] = len(record)
                width = max(width, end)
        require_size(name, len(lengths) - HEAD_ROWS, width)
        columns = dict(enumerate(zip_longest(*rows.values())))
        batches.append(pd.DataFrame(columns, list(rows), dtype=dtype))
    written = pd.concat(batches).astype(dtype)
    return grid_of_cells(name, written.mask(written == ""), pd.Series(lengths, dtype=int), delimiter)


def _end_of_cells(record: Sequence[Any]) -> int:
    """Return the length of a record without the empty cells at its end."""
    end = len(record)
    while end > 0 and record[end - 1] in (None, ""):
        end -= 1
    return end


def count_names(rows: Iterable[Iterable[Any]], wanted: Sequence[str]) -> list[int]:
    """Return how many of the wanted names each row holds."""
    keys = keys_of(wanted)
    return [len(keys & keys_of(row)) for row in rows]
