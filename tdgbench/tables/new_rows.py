"""New rows, read as a model's own table was."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain
from tdgbench.core.table_spec import EXACT, ColumnSpec, Format
from tdgbench.encoders.vectors import vectors_of
from tdgbench.errors import TdgError
from tdgbench.reading.cells import FLAGS, key_of, keys_of, tidy
from tdgbench.reading.columns import categories_of, number_readings
from tdgbench.reading.files import Source, read_table
from tdgbench.reading.labels import labels_of
from tdgbench.reading.limits import require_within
from tdgbench.reading.new_columns import read_like
from tdgbench.reading.numbers import not_a_number, read_numbers
from tdgbench.reading.raw_table import RawTable
from tdgbench.tables.contents import located
from tdgbench.tables.datasets import input_matrix
from tdgbench.tables.declarations import Options, path_of, with_conventions
from tdgbench.tables.fitted_table import FittedTable
from tdgbench.tables.time_columns import times_of
from tdgbench.wording import counted, some

LONGEST_GAP = 10  # periods within a file, unless the model's table is longer


def open_new_table(source: Source, fitted: FittedTable, options: Options, others: Sequence[str] | None) -> RawTable:
    """Read a table of new rows, with the model's columns and any `others`. None stands for all the others."""
    # How the model's own file was written is in each column's format, which yields to what the new cells show.
    usual = replace(fitted.spec, decimal="", date_order="", sheets=())
    spec = with_conventions(usual, options)
    sought = [*fitted.needed, fitted.spec.target.name, *(others or ())]
    used = keys_of(sought)
    table = read_table(
        source,
        sought,
        encoding=spec.encoding,
        sheets=spec.sheets,
        keeps_every_row=True,
        unused=lambda name: others is not None and key_of(tidy(name)) not in used,
    )
    return replace(table, spec=spec, path=path_of(source))


def require_columns(table: RawTable, names: Sequence[str]) -> None:
    lacking = [repr(name) for name in names if not table.find(name)]
    if lacking:
        found = some(map(repr, table.cells), 10)
        raise TdgError(f"{table.name} lacks {some(lacking)}, which the model needs; its columns are {found}")


def row_times(table: RawTable, fitted: FittedTable) -> np.ndarray:
    """Return each row's time. If row order was the time, all the rows are of the next period."""
    if fitted.spec.time:
        return times_of(table, fitted.spec).values
    return np.full(len(table.cells), fitted.span.periods.middle(fitted.span.last + 1))


def unlabelled_rows(table: RawTable, fitted: FittedTable, device: str) -> Domain:
    """Return all the table's rows. A category that the model has not seen is NaN, and so is a past-only column."""
    require_columns(table, fitted.needed)
    times = row_times(table, fitted)
    values = [
        np.full(len(times), np.nan) if column.role == "past" else _input_values(table, fitted, column, times)
        for column in fitted.x_columns
    ]
    x = input_matrix(fitted.x_columns, values, times, fitted.spec.is_dated)
    texts = {}
    vectors = {}
    for column in fitted.contents:
        texts[column.name] = located(column, read_like(table, column, fitted.spec.column(column.name)), table)
        if column.has_vectors:
            vectors[column.name] = vectors_of(column, texts[column.name], table.row_numbers, device)
    return Domain(x, np.zeros(len(times)), 0.0, times, table.row_numbers, texts, vectors)


def new_labels(table: RawTable, fitted: FittedTable) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Return each row's label, and the classes: the model's, followed by any that are new."""
    target = fitted.spec.target
    name = table.find(target.name)
    if name is None:
        raise TdgError(f"{table.name} lacks the target {target.name!r}; its columns are {some(map(repr, table.cells))}")
    if fitted.classes:
        return _class_indices(table, name, fitted.classes)
    numbers = read_numbers(table, name, number_readings(table, name), target.format)
    if numbers.unread.any():
        raise not_a_number(table.column(name), numbers)
    if numbers.unit and target.unit and numbers.unit != target.unit:
        raise TdgError(f"{table.name} has the target in {numbers.unit!r}, but the model has it in {target.unit!r}")
    return numbers.values, ()


def usable_rows(table: RawTable, fitted: FittedTable, times: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the positions of the rows that have a time and a label, in order of time. The table notes the others."""
    is_lost = np.isnan(y) | np.isnan(times)
    if is_lost.all():
        raise TdgError(f"{table.name}: no row has both a time and a value of the target {fitted.spec.target.name!r}")
    if is_lost.any():
        numbers = some(table.row_numbers[is_lost])
        table.note("dropped-rows", f"dropped {counted(is_lost.sum(), 'row')} with no time or target (row {numbers})")
    positions = np.flatnonzero(~is_lost)
    _refuse_stray_times(table, fitted, positions, times[positions])
    return positions[np.argsort(times[positions], kind="stable")]


def with_new_levels(table: RawTable, fitted: FittedTable, x: np.ndarray) -> tuple[np.ndarray, list[Column]]:
    """Return x with codes for the categories that the model has not seen, and the columns with their levels added."""
    x = x.copy()
    columns = list(fitted.x_columns)
    for place, column in enumerate(columns):
        is_unseen = np.isnan(x[:, place])
        if column.kind == "category" and column.role != "past" and is_unseen.any():
            categories = categories_of(table, fitted.spec.column(column.name))
            added, codes = np.unique(categories.codes[is_unseen].astype(np.int64), return_inverse=True)
            x[is_unseen, place] = len(column.levels) + codes
            columns[place] = replace(column, levels=(*column.levels, *(categories.levels[code] for code in added)))
    return x, columns


def _input_values(table: RawTable, fitted: FittedTable, column: Column, times: np.ndarray) -> np.ndarray:
    """Return a column's values. A new id that looks like a slip for an old one is not, if both have a row at once."""
    spec = fitted.spec.column(column.name)
    values = read_like(table, column, spec)
    if column.role == "entity" and spec.format.style != EXACT and len(values) > 1:
        exact = replace(spec, format=Format(EXACT))
        others = [read_like(table, c, fitted.spec.column(c.name)) for c in fitted.x_columns if c.role == "entity"]
        cells = pd.DataFrame(dict(enumerate([times, *others])))
        if cells.duplicated().sum() > cells.assign(spelling=categories_of(table, exact).codes).duplicated().sum():
            return read_like(table, column, exact)
    return values


def _refuse_stray_times(table: RawTable, fitted: FittedTable, positions: np.ndarray, times: np.ndarray) -> None:
    """Raise for rows far from both the others and the model's. One mistyped year would become the model's present."""
    span = fitted.span
    numbers = span.periods.numbers(times)
    distinct = np.unique(numbers)
    gaps = np.diff(distinct)
    if len(gaps) and gaps.max() > max(span.last - span.first, LONGEST_GAP):
        is_later = numbers > distinct[gaps.argmax()]
        is_stray = is_later if is_later.mean() <= 0.5 else ~is_later
        if not span.first <= numbers[is_stray][0] <= span.last:
            raise TdgError(
                f"{table.name}, row {some(table.row_numbers[positions[is_stray]])}: "
                f"{span.periods.label(int(numbers[is_stray][0]))} is {gaps.max():,} periods or more from the other "
                "rows; correct the time, or give these rows in a file of their own"
            )


def _class_indices(table: RawTable, name: str, known: Sequence[Any]) -> tuple[np.ndarray, tuple[Any, ...]]:
    labels = labels_of(table, ColumnSpec(name, "target", "category", Format(EXACT)))
    classes = list(known)
    indices = []
    for label in labels.classes:
        index = _index_among(known, label)
        if index is None:
            index = len(classes)
            classes.append(label)
        indices.append(index)
    if indices and min(indices) >= len(known):
        raise TdgError(
            f"{table.name} has none of the model's classes: its {name!r} holds "
            f"{some(map(repr, labels.classes))}, and the model's {some(map(repr, known))}"
        )
    require_within("classes", len(classes), f"the target {name!r}", "merge the rare ones")
    if len(classes) > len(known):
        new = some(map(repr, classes[len(known) :]))
        table.warn("unseen-classes", f"the target has classes that the model has not seen: {new}")
    codes = np.nan_to_num(labels.values, nan=-1).astype(np.int64)
    return np.array([*indices, np.nan])[codes], tuple(classes)


def _index_among(known: Sequence[Any], label: Any) -> int | None:
    """Return the index of the class that is spelled as `label` is or, failing that, that means the same."""

    def flag(name: Any) -> float:
        return FLAGS.get(key_of(name), np.nan) if len(known) == 2 else np.nan

    for spelled in (str, key_of, flag):
        for index, name in enumerate(known):
            if spelled(name) == spelled(label):
                return index
    return None
