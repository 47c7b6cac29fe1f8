"""Which of a model's rows give way to new ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.reading.columns import number_readings
from tdgbench.reading.raw_table import RawTable
from tdgbench.tables.keys import keys_of, with_key
from tdgbench.tables.periods import Span
from tdgbench.tables.rows import Rows, combined_hash, hashes_of, labelled_rows

FEWEST_COPIES = 10
P_VALUE = 0.001


def spec_for_matching(table: RawTable, old: RawTable, spec: TableSpec) -> TableSpec:
    """Return the model's spec with the key that holds now, and with kinds that the joined `table` can be read as."""
    if table.spec.key is not None:
        spec = replace(spec, key=table.spec.key, reasons={})
    elif spec.key is None:
        spec = with_key(old, spec, labelled_rows(old, spec))
    if spec.key and "key" in spec.reasons:  # The update may name further columns of the entity.
        entity = [column.name for column in table.spec.with_role("entity")]
        spec = replace(spec, key=tuple(dict.fromkeys([*spec.key, *entity])))
    as_names = []
    for name in table.cells:
        column = spec.column(name)
        if column.role not in ("time", "target") and column.kind not in ("category", "date", "text", "image"):
            is_number = column.kind == "number" and table.cells[name].dtype.kind in "iuf"
            if not is_number and (column.kind or name in (spec.key or ())):
                as_names.append(replace(column, kind="text"))
    return spec.with_columns(*as_names)


def replaced_positions(
    table: RawTable, spec: TableSpec, rows: Rows, span: Span, old_count: int, new_names: Sequence[str]
) -> np.ndarray:
    """Return the positions of the old rows that new ones replace.

    The first `old_count` rows of the `table` are the old ones, and `new_names` are the columns that the new ones have.
    """
    is_old = rows.positions < old_count
    if not spec.key:
        return _sent_again(table, spec, rows, span, is_old, new_names) if spec.time else np.empty(0, np.int64)
    if "key" not in spec.reasons:
        return rows.positions[is_old][_among_new(keys_of(table, spec, spec.key, rows), is_old)]
    # A guessed key must not merge rows that a new column tells apart, such as the product, unless their labels agree.
    names = [name for name in spec.key if name in new_names or spec.column(name).role == "unused"]
    added = [name for name in new_names if not spec.column(name).role and _may_hold_names(table, name)]
    spec = spec.with_columns(*(ColumnSpec(name, "input", "text") for name in added))
    is_replaced = _among_new(keys_of(table, spec, [*names, *added], rows), is_old)
    is_replaced |= _among_new(keys_of(table, spec, [*names, spec.target.name], rows), is_old)
    return rows.positions[is_old][is_replaced]


def _among_new(hashes: np.ndarray, is_old: np.ndarray) -> np.ndarray:
    """Return which of the old rows have the hash of a new one."""
    return pd.Index(hashes[is_old]).isin(hashes[~is_old])


def _may_hold_names(table: RawTable, name: str) -> bool:
    """Return whether a column holds anything but measurements, which have fractions."""
    return not (number_readings(table, name)[0].values % 1 > 0).any()


def _sent_again(
    table: RawTable, spec: TableSpec, rows: Rows, span: Span, is_old: np.ndarray, new_names: Sequence[str]
) -> np.ndarray:
    """Return the positions of the old rows that are plainly given again, in a table with no key.

    In each period, the old rows between the first and the last new one are compared with the new rows. A row's twin
    has the same time and inputs, and perhaps a corrected label.
    """
    from scipy.special import bdtrc

    shared = [column for column in spec.columns if column.is_input and column.name in new_names]
    inputs = hashes_of(table, shared)[rows.positions]
    # A row could have a twin by chance if its inputs recur at other times.
    times_with_inputs = pd.Series(rows.instants[is_old]).groupby(inputs[is_old]).transform("nunique")
    chance = (np.count_nonzero(times_with_inputs > 1) + 1) / (is_old.sum() + 1)
    twins = combined_hash([rows.instants, inputs])
    copies = combined_hash([twins, rows.y])
    numbers = span.periods.numbers(rows.times)
    is_replaced = np.zeros(len(rows.y), bool)
    for number in np.intersect1d(numbers[is_old], numbers[~is_old]):
        new = np.flatnonzero(~is_old & (numbers == number))
        first, last = rows.instants[new[[0, -1]]]
        old = np.flatnonzero(is_old & (rows.instants >= first) & (rows.instants <= last))
        new = new[np.isin(rows.instants[new], rows.instants[old])]
        # Rows whose labels were not final are due again, so for them it is enough that the times agree.
        compared = rows.instants if number > span.last else copies
        if len(old) >= FEWEST_COPIES and np.array_equal(np.sort(compared[old]), np.sort(compared[new])):
            is_replaced[old] = True
            continue
        has_twin = _matched(twins[old], twins[new])
        if has_twin.sum() > len(old) / 2 and bdtrc(has_twin.sum() - 1, len(old), chance) < P_VALUE:
            is_replaced[old[has_twin]] = True
    if is_replaced.any():  # The file repeats the table, so its exact copies are repeats in the other periods too.
        is_replaced[is_old] |= _matched(copies[is_old], copies[~is_old])
    return rows.positions[is_replaced]


def _matched(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return which of the old values can each be paired with an equal new one."""
    occurrence = pd.Series(old).groupby(old).cumcount().to_numpy()
    return occurrence < pd.Series(new).value_counts().reindex(old, fill_value=0).to_numpy()
