"""Finding the inputs that are the target itself, taken from another row of the same series."""

from dataclasses import replace

import numpy as np

from tdgbench.core.periods import Periods
from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import key_of
from tdgbench.reading.columns import FEWEST_ROWS, categories_of, values_of
from tdgbench.reading.labels import labels_of
from tdgbench.reading.raw_table import RawTable
from tdgbench.tables.keys import without_replaced
from tdgbench.tables.rows import Rows, labelled_rows
from tdgbench.tables.series import entity_shown, series_of
from tdgbench.wording import counted

FARTHEST_SHIFT = 400  # rows
SAMPLE_ROWS = 300
# The best shift may miss this share of the rows that a usual shift misses, since a table may have lost rows.
MOST_MISSES = 0.25


def with_lags(table: RawTable, spec: TableSpec, rows: Rows, periods: Periods) -> TableSpec:
    """Return the spec with the target's own lags as past columns. It raises for a column of later labels."""
    columns = [column for column in spec.columns if column.role == "input" or column.lag]
    as_labels = {column.name: _as_labels(table, spec, column, rows) for column in columns}
    candidates = {name: values for name, values in as_labels.items() if values is not None}
    if not candidates or len(rows.y) < FEWEST_ROWS:
        return spec
    if spec.key:
        rows = rows.subset(np.isin(rows.positions, without_replaced(table, spec, labelled_rows(table, spec)).positions))
    series = series_of(table, _entity(table, spec, rows), rows)
    order = np.argsort(series, kind="stable")
    series = series[order]
    rows = rows.subset(order)
    for name, values in candidates.items():
        shift = _shift(values, rows, series)
        if shift < 0:
            raise TdgError(
                f"column {name!r} is the target of {counted(-shift, 'row')} later, so it gives the target away; leave "
                f"it out with {option('drop', name)}, or give {option('known', name)} if it really is known ahead"
            )
        if shift > 0:
            numbers = periods.numbers(rows.times)
            is_copy = (series[shift:] == series[:-shift]) & (values[rows.positions[shift:]] == rows.y[:-shift])
            lag = int((numbers[shift:] - numbers[:-shift])[is_copy].min())
            reason = f"it is the target of {counted(shift, 'row')} before"
            spec = spec.with_columns(replace(spec.column(name), role="past", lag=lag, reason=reason))
    return spec


def _entity(table: RawTable, spec: TableSpec, rows: Rows) -> list[ColumnSpec]:
    """Return the entity's columns, even if the user has turned history off."""
    if table.spec.series is False:
        return [spec.column(name) for name in entity_shown(table, spec, rows) or ()]
    return spec.with_role("entity")


def _as_labels(table: RawTable, spec: TableSpec, column: ColumnSpec, rows: Rows) -> np.ndarray | None:
    """Return a whole column in the terms of the labels, or None if its cells are plainly not labels."""
    if column.kind not in ("number", "category"):
        return None
    if spec.target.kind == "number":
        if column.kind != "number":
            return None
        values = values_of(table, column)
    else:
        index_of = {key_of(name): index for index, name in enumerate(labels_of(table, spec.target).classes)}
        if column.kind == "number" and len(np.unique(values_of(table, column)[:1000])) > len(index_of) + 1:
            return None
        categories = categories_of(table, replace(column, kind="category"))
        indices = np.array([index_of.get(key_of(level), np.nan) for level in categories.levels])
        values = indices[categories.codes.astype(np.int64)]
    labels = table.remembered("sorted labels", lambda: np.sort(rows.y))
    sample = values[rows.positions[:: 1 + len(rows.y) // SAMPLE_ROWS]]
    sample = sample[~np.isnan(sample)]
    is_label = labels[np.searchsorted(labels, sample).clip(max=len(labels) - 1)] == sample
    return values if is_label.sum() > len(sample) / 2 else None


def _shift(values: np.ndarray, rows: Rows, series: np.ndarray) -> int:
    """Return how many rows back in its series a column takes its label from, or 0 if it does not.

    The `values` are of the whole table. The `rows` are in order of series, and then of time.
    """
    y = rows.y
    drawn = np.random.default_rng(0).choice(len(y), min(len(y), 10 * SAMPLE_ROWS), replace=False)
    sample = drawn[~np.isnan(values[rows.positions[drawn]])][:SAMPLE_ROWS]
    shifts = np.array([0, *range(1, FARTHEST_SHIFT + 1), *range(-1, -FARTHEST_SHIFT - 1, -1)])
    sources = sample[:, None] - shifts  # (sample, shifts)
    is_inside = (sources >= 0) & (sources < len(y))
    sources = sources.clip(0, len(y) - 1)
    is_compared = is_inside & (series[sources] == series[sample, None])
    compared = is_compared.sum(axis=0)
    is_tried = compared >= max(FEWEST_ROWS / 2, len(sample) / 4)
    if not is_tried.any():
        return 0
    misses = (is_compared & (y[sources] != values[rows.positions[sample], None])).sum(axis=0)[is_tried] / compared[
        is_tried
    ]
    usual = np.median(misses)
    # A rare class leaves so few misses that a shift could avoid them by chance.
    is_telling = usual * compared[is_tried][misses.argmin()] >= FEWEST_ROWS / 2
    return int(shifts[is_tried][misses.argmin()]) if is_telling and misses.min() <= MOST_MISSES * usual else 0
