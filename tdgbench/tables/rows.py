"""The rows that can be learnt from, in an order that does not depend on the file's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tdgbench.core.table_spec import EXACT, ColumnSpec, TableSpec
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.columns import categories_of, spellings_of, values_of
from tdgbench.reading.labels import labels_of
from tdgbench.reading.raw_table import RawTable
from tdgbench.tables.time_columns import times_of
from tdgbench.wording import counted, some

RANK_BITS = 22  # They hold the rank of a time among the 2,000,000 that a table may have.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of a table's rows, each with a time and a label."""

    positions: np.ndarray  # in the table
    times: np.ndarray  # on the table's clock
    instants: np.ndarray  # These differ from the times where a clock that goes back gives an hour twice.
    y: np.ndarray

    def subset(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(self.positions[chosen], self.times[chosen], self.instants[chosen], self.y[chosen])


def labelled_rows(table: RawTable, spec: TableSpec) -> Rows:
    """Return the rows that have a time and a label, in order of time. The table notes the others."""
    return table.remembered("rows", lambda: _labelled_rows(table, spec))


def in_fixed_order(table: RawTable, columns: Sequence[ColumnSpec], rows: Rows) -> Rows:
    """Return the rows with those of one instant ordered by a hash of their cells.

    The same rows then give the same model, however their files were sorted or cut.
    """
    is_later = np.diff(rows.instants, prepend=rows.instants[0]) != 0
    if is_later[1:].all():
        return rows
    ranks = np.cumsum(is_later).astype(np.uint64) << np.uint64(64 - RANK_BITS)
    hashes = hashes_of(table, columns)[rows.positions]
    keys = ranks | (hashes >> np.uint64(RANK_BITS))
    order = np.argsort(keys)
    if (np.diff(keys[order]) == 0).any():
        # Rows with the same inputs are shuffled by their labels, and by how often they have come before.
        is_tied = pd.Index(keys).duplicated(keep=False)
        tied = combined_hash([keys[is_tied], rows.y[is_tied]])
        occurrence = pd.Series(tied).groupby(tied).cumcount().to_numpy()
        keys[is_tied] = ranks[is_tied] | (combined_hash([tied, occurrence]) >> np.uint64(RANK_BITS))
        order = np.argsort(keys)
    return rows.subset(order)


def hashes_of(table: RawTable, columns: Sequence[ColumnSpec]) -> np.ndarray:
    """Return a hash of each row's cells in these columns, as they are read. Images do not count."""
    cells = (_hashable(table, column) for column in columns if column.kind and column.kind != "image")
    return combined_hash([np.zeros(len(table.cells)), *cells])


def combined_hash(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Return one 64-bit hash for each row of these columns of 64-bit numbers."""
    hashes = None
    for values in columns:
        if values.dtype.kind == "f":
            values = np.where(np.isnan(values), np.nan, values + 0.0)  # There is then one NaN and one zero.
        bits = np.ascontiguousarray(values).view(np.uint64)
        hashes = bits.copy() if hashes is None else np.bitwise_xor(hashes, bits, out=hashes)
        for _ in range(2):
            hashes ^= hashes >> np.uint64(32)
            hashes *= _MIXER
    assert hashes is not None
    return hashes


def _hashable(table: RawTable, column: ColumnSpec) -> np.ndarray:
    """Names are hashed by their text, since their codes change as other rows join. Only ids keep their letter case."""
    if column.kind == "category":
        categories = categories_of(table, column)
        codes = categories.codes.astype(np.int64)
        texts: Iterable[str] = categories.levels
    elif column.kind == "text":
        codes, texts = spellings_of(table, column.name)
    else:
        return values_of(table, column)
    if column.role != "unused" and column.format.style != EXACT:
        texts = map(str.casefold, texts)
    encoded = np.array([text.encode(errors="surrogatepass") for text in texts], object)
    return pd.util.hash_array(encoded, categorize=False)[codes]


def _labelled_rows(table: RawTable, spec: TableSpec) -> Rows:
    times = times_of(table, spec)
    y = labels_of(table, spec.target).values
    lacks_time = np.isnan(times.values)
    lacks_label = np.isnan(y) & ~lacks_time
    for is_lost, what in ((lacks_time, "time"), (lacks_label, "target")):
        if is_lost.any():
            numbers = some(table.row_numbers[is_lost])
            table.note("dropped-rows", f"dropped {counted(is_lost.sum(), 'row')} with no {what} (row {numbers})")
    positions = np.flatnonzero(~lacks_time & ~lacks_label)
    if not len(positions):
        raise table.error(f"{table.name}: no row has both a time and a value of the target {spec.target.name!r}")
    if not np.ptp(y[positions]):
        raise TdgError(
            f"the target {spec.target.name!r} is the same in every row; it needs more than one class or value"
        )
    if not np.ptp(times.values[positions]):
        raise TdgError(
            f"{table.name}: every row has the same time; check {option('time')}, or leave it out to use row order"
        )
    instants = times.values - times.offsets
    positions = positions[np.argsort(instants[positions], kind="stable")]
    return Rows(positions, times.values[positions], instants[positions], y[positions])
