"""New rows with their labels, read as a model's own table was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain
from tdgbench.encoders.vectors import vectors_of
from tdgbench.errors import TdgError
from tdgbench.reading.cells import FLAGS, key_of, key_or_text
from tdgbench.reading.columns import not_a_number
from tdgbench.reading.files import Source
from tdgbench.reading.labels import read_labels
from tdgbench.reading.limits import require_within
from tdgbench.reading.numbers import read_numbers, readings_of
from tdgbench.reading.raw_table import Conventions, RawTable
from tdgbench.reading.typed_table import read_new
from tdgbench.tables.contents import located
from tdgbench.tables.schema import Schema
from tdgbench.wording import counted, some

LONGEST_GAP = 10  # periods within a file, unless the model's table is longer


@dataclass(frozen=True, eq=False)
class LabelledRows:
    table: RawTable  # for its notes and warnings
    rows: Domain  # those with a time and a label, in order of time
    # The model's, followed by any that are new.
    schema: Schema
    classes: tuple[Any, ...]


def new_rows(
    source: Source, schema: Schema, conventions: Conventions, others: Sequence[str], device: str
) -> tuple[RawTable, Domain]:
    """All the table's rows, unlabelled. A category that the model has not seen is NaN."""
    table, times, values, cells = read_new(source, schema.layout, conventions, [schema.target, *others])
    if not schema.layout.timeline.parts:  # row order was the time
        times = np.full(len(times), schema.periods.middle(schema.trained_on[1] + 1))
    contents, ids = schema.layout.contents, table.cells.index.to_numpy()
    texts = {column.name: located(column, own, source) for column, own in zip(contents, cells, strict=True)}
    vectors = {c.name: vectors_of(c, texts[c.name], ids, device) for c in contents if c.has_vectors}
    return table, Domain(schema.inputs(values, times), np.zeros(len(times)), 0.0, times, ids, texts, vectors)


def labelled_rows(
    source: Source, schema: Schema, classes: Sequence[Any], conventions: Conventions, device: str
) -> LabelledRows:
    table, rows = new_rows(source, schema, conventions, (), device)
    if not table.find(schema.target):
        raise TdgError(
            f"{table.name} lacks the target {schema.target!r}; its columns are {some(map(repr, table.cells))}"
        )
    y, classes = _classes(table, schema, classes) if classes else (_values(table, schema), ())
    x, columns = rows.x.copy(), list(schema.columns)
    for place, column in enumerate(columns):
        if column.kind == "category" and (unseen := np.isnan(x[:, place])).any():
            columns[place], x[unseen, place] = _with_levels(column, table.column(column.name)[unseen])
    lost = np.isnan(y) | np.isnan(rows.row_times)
    if lost.all():
        raise TdgError(f"{table.name}: no row has both a time and a value of the target {schema.target!r}")
    if lost.any():
        table.notes.append(
            f"dropped {counted(lost.sum(), 'row')} with no time or target (row {some(table.cells.index[lost])})"
        )
    rows = replace(rows, x=x, y=y).subset(np.flatnonzero(~lost))
    _refuse_stray_times(table, rows, schema)
    if not schema.layout.timeline.parts:
        table.notes.append("row order was the time, so all these rows are taken to be new, and of the next period")
    rows = replace(rows, y=rows.y.astype(np.int64) if classes else rows.y)
    schema = replace(schema, layout=replace(schema.layout, columns=tuple(columns)))
    return LabelledRows(table, rows.subset(np.argsort(rows.row_times, kind="stable")), schema, tuple(classes))


def _refuse_stray_times(table: RawTable, rows: Domain, schema: Schema) -> None:
    """One mistyped year would become the model's present."""
    numbers, (first, last) = schema.periods.numbers(rows.row_times), schema.trained_on
    distinct = np.unique(numbers)
    if len(gaps := np.diff(distinct)) and gaps.max() > max(last - first, LONGEST_GAP) and rows.ids is not None:
        later = numbers > distinct[gaps.argmax()]
        strays = later if later.mean() <= 0.5 else ~later
        raise TdgError(
            f"{table.name}, row {some(rows.ids[strays])}: {schema.periods.label(int(numbers[strays][0]))} is "
            f"{gaps.max():,} periods or more from the other rows; "
            "correct the time, or give these rows in a file of their own"
        )


def _with_levels(column: Column, cells: pd.Series) -> tuple[Column, np.ndarray]:
    """The column with these cells' categories added, and their codes."""
    places, distinct = pd.factorize(cells, use_na_sentinel=False)
    written = ["" if pd.isna(cell) else key_or_text(cell) for cell in distinct.tolist()]
    _, first, merged = np.unique(np.array([*map(key_of, written)], object), return_index=True, return_inverse=True)
    return replace(column, levels=(*column.levels, *(written[n] for n in first))), len(column.levels) + merged[places]


def _values(table: RawTable, schema: Schema) -> np.ndarray:
    cells = table.column(schema.target)
    read = read_numbers(table, str(cells.name), readings_of(cells), schema.target_spelling)
    if read.unread.any():
        raise not_a_number(cells, read)
    if read.unit and schema.unit and read.unit != schema.unit:
        raise TdgError(f"{table.name} has the target in {read.unit!r}, but the model has it in {schema.unit!r}")
    return read.values


def _classes(table: RawTable, schema: Schema, known: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    """A class is the model's if it is spelled as that one is or, failing that, means the same."""
    labels, classes = read_labels(table, schema.target, "classification"), list(known)
    spellings = (str, key_of, lambda name: FLAGS.get(key_of(name), np.nan) if len(known) == 2 else np.nan)
    codes = []
    for name in labels.classes:
        same = (code for spelled in spellings for code, own in enumerate(known) if spelled(own) == spelled(name))
        codes.append(code := next(same, len(classes)))
        classes += [name] * (code == len(classes))
    if codes and min(codes) >= len(known):
        raise TdgError(
            f"{table.name} has none of the model's classes: its {schema.target!r} holds "
            f"{some(map(repr, labels.classes))}, and the model's {some(map(repr, known))}"
        )
    require_within("classes", len(classes), f"the target {schema.target!r}", "merge the rare ones")
    if new := classes[len(known) :]:
        table.warnings.append(f"the target has classes that the model has not seen: {some(map(repr, new))}")
    return np.array([*codes, np.nan])[np.nan_to_num(labels.values, nan=-1).astype(np.int64)], classes
