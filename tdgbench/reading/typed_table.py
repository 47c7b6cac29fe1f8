"""The way into this layer: `read` for a table to learn from, and `read_new` for rows to be read as that one was."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from tdgbench.core.columns import Column
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import key_of, keys_of, tidy
from tdgbench.reading.columns import Typed, read_like, typed_column
from tdgbench.reading.files import Source, read_table
from tdgbench.reading.labels import Labels, read_labels
from tdgbench.reading.numbers import only_mark
from tdgbench.reading.raw_table import Conventions, Names, RawTable, possible_names
from tdgbench.reading.times import Timeline, Times, infer_times, read_times
from tdgbench.reading.zones import clocks_in
from tdgbench.wording import some


@dataclass(frozen=True)
class Wanted:
    labels: str
    task: str | None
    time: Names | None
    dated: bool  # the time must be dates
    skipped: Names | None
    kinds: Sequence[tuple[str, Names | None]]  # each kind, with the columns to read so
    virtual: Sequence[str] = ()  # names that may be skipped though the table has no such column


@dataclass(frozen=True, eq=False)
class TypedTable:
    raw: RawTable  # without its rows: for its names, notes and warnings
    rows: np.ndarray  # their numbers
    labels: Labels
    times: Times
    columns: dict[str, Typed]  # all others, but for those skipped and those with no heading
    skipped: list[str]


@dataclass(frozen=True)
class Layout:
    """All that it takes to read further rows in the same way."""

    timeline: Timeline
    columns: tuple[Column, ...]
    spellings: tuple[Format, ...]
    na_values: tuple[str, ...]
    contents: tuple[Column, ...] = ()  # of text and images
    encoding: str = ""

    def __post_init__(self) -> None:
        """It raises for a zone or a fiscal year that does not exist."""
        for spelling in (*self.spellings, *(part.spelling for part in self.timeline.parts)):
            clocks_in(spelling.zone or "UTC")
            pd.Period("2000", spelling.fiscal or "Y")

    @property
    def needed(self) -> list[str]:
        return [part.name for part in self.timeline.parts] + [column.name for column in self.columns + self.contents]


def _read_table(
    source: Source, sought: Sequence[str], conventions: Conventions, unused: Callable[[str], bool]
) -> RawTable:
    table = read_table(
        source, sought, encoding=conventions.encoding, keeps_every_row=conventions.keeps_every_row, unused=unused
    )
    return replace(table, conventions=conventions)


def read(source: Source, wanted: Wanted, conventions: Conventions) -> TypedTable:
    sought = possible_names([wanted.labels], wanted.time)
    unused = keys_of(possible_names(wanted.skipped)) - keys_of(sought)
    table = _read_table(source, sought, conventions, lambda name: key_of(tidy(name)) in unused)
    [labels], time = table.named([wanted.labels]), table.named(wanted.time)
    skipped = replace(table, cells=table.cells[:0].assign(**dict.fromkeys(wanted.virtual))).named(wanted.skipped)
    kinds: dict[str, str] = {}
    for kind, name in ((kind, name) for kind, names in wanted.kinds for name in table.named(names)):
        if kinds.setdefault(name, kind) != kind or name in (labels, *time, *skipped):
            raise TdgError(f"column {name!r} is named by two options; give it to one of them")
    if labels in (*time, *skipped):
        raise TdgError(f"the target {labels!r} cannot also be given to {option('time' if labels in time else 'drop')}")

    times = infer_times(table, time, wanted.dated)
    found = read_labels(table, labels, wanted.task)
    date = next((part.spelling for part in times.timeline.parts if part.role == "date"), Format())
    names = set(table.cells) - {labels, *time, *skipped, *table.unnamed} | set(kinds)
    # In order of name, so that the order of a file's columns changes no result.
    columns = {name: typed_column(table, name, kinds.get(name), date) for name in sorted(names, key=key_of)}
    numbers = [own for own in columns.values() if own.column.kind == "number"]
    mark = conventions.decimal or only_mark([found.mark, *(own.spelling.style for own in numbers)])
    for own in (own for own in numbers if not own.spelling.style):
        columns[own.column.name] = replace(own, spelling=replace(own.spelling, style=mark))
    rows, table = table.cells.index.to_numpy(), replace(table, cells=table.cells[:0].copy())
    pa.default_memory_pool().release_unused()  # Arrow would keep the text's memory, which NumPy cannot use
    return TypedTable(table, rows, found, times, columns, skipped)


def read_new(
    source: Source, layout: Layout, conventions: Conventions, others: Sequence[str]
) -> tuple[RawTable, np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """The table with any `others` of its columns; each row's time; and the layout's columns and contents."""
    conventions = replace(conventions, na_values=(*layout.na_values, *conventions.na_values), keeps_every_row=True)
    conventions = replace(conventions, encoding=conventions.encoding or layout.encoding)
    used = keys_of(sought := [*layout.needed, *others])
    table = _read_table(source, sought, conventions, lambda name: key_of(tidy(name)) not in used)
    if lacking := [repr(name) for name in layout.needed if not table.find(name)]:
        found = some(map(repr, table.cells), 10)
        raise TdgError(f"{table.name} lacks {some(lacking)}, which the model needs; its columns are {found}")
    times = read_times(table, layout.timeline).values
    values = [read_like(table, *pair) for pair in zip(layout.columns, layout.spellings, strict=True)]
    return table, times, values, [read_like(table, column, Format()) for column in layout.contents]
