"""From a user's table and options to a `Dataset`: each column gets its role, and each row its period."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.data import KINDS, Dataset, Domain, Task
from tdgbench.core.periods import Periods
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError, unknown
from tdgbench.features.calendar import LENGTHS
from tdgbench.options import option
from tdgbench.reading.cells import key_of
from tdgbench.reading.columns import Typed
from tdgbench.reading.files import Source
from tdgbench.reading.labels import Labels
from tdgbench.reading.raw_table import Conventions, Names, split
from tdgbench.reading.typed_table import Layout, TypedTable, Wanted, read
from tdgbench.store.backtests import Summary
from tdgbench.tables.contents import Encoders, is_free_text, located, with_encoders
from tdgbench.tables.entities import find_entity, follows_the_season
from tdgbench.tables.late_labels import apparent_delay, final_rows, require_valid_delay
from tdgbench.tables.periods import cut, require_enough, require_valid_cut
from tdgbench.tables.schema import Schema
from tdgbench.tables.summary import summarise
from tdgbench.wording import counted, some

FEWEST_PERIODS = 2


@dataclass(frozen=True)
class TableOptions:
    """The options that `backtest` and `fit` share."""

    target: str
    time: Names | None = None
    every: str | None = None
    domains: int | None = None
    drop: Names | None = None
    task: str | None = None
    conventions: Conventions = field(default_factory=Conventions)
    categorical: Names | None = None
    numeric: Names | None = None
    entity: Names | None = None
    text: Names | None = None
    image: Names | None = None
    encoder: Encoders | None = None
    positive: Any = None
    label_delay: int | None = None


@dataclass(frozen=True, eq=False)
class LoadedTable:
    dataset: Dataset
    schema: Schema
    summary: Summary


def load_table(source: Source, options: TableOptions, fewest_periods: int = FEWEST_PERIODS) -> LoadedTable:
    require_valid_cut(options.every, options.domains)
    require_valid_delay(options.label_delay)
    if (task := options.task and options.task.lower()) and task not in KINDS:
        raise unknown("task", task, KINDS)
    named = None if _is_none(options.entity) else options.entity
    kinds = [("category", options.categorical), ("category", named), ("number", options.numeric)]
    kinds += [("text", None if _is_none(options.text) else options.text), ("image", options.image)]
    wanted = Wanted(str(options.target), task, options.time, bool(options.every), options.drop, kinds, tuple(LENGTHS))
    table = read(source, wanted, options.conventions)

    times, rows = table.times, _usable_rows(table)
    periods = cut(times.values[rows], times.timeline.calendar, options.every, options.domains)
    if np.any(times.offsets):  # an hour comes twice when the clock goes back
        rows = rows[np.lexsort((rows, (times.values - times.offsets)[rows], periods.numbers(times.values[rows])))]
    numbers = periods.numbers(times.values[rows])
    if (delay := options.label_delay) is None:
        delay = apparent_delay(table.raw, table.labels, table.labels.values[rows], numbers, periods)
    final = final_rows(table.raw, numbers, periods, delay)
    rows, numbers = rows[final], numbers[final]
    name = table.raw.name + f", less the {counted(delay, 'period')} whose labels are not final," * bool(delay)
    require_enough(name, periods, len(np.unique(numbers)), options.domains, fewest_periods)

    entity = _entity(table, options, rows, numbers, periods)
    table.columns.update({name: _as_entity(table.columns[name]) for name in entity or ()})
    contents = with_encoders(_contents(table, options, rows, entity), options.encoder)
    texts = {column.name: located(column, table.columns[column.name].texts(rows), source) for column in contents}
    inputs = [
        own
        for name, own in table.columns.items()
        if own.column.role == "entity"
        or (name not in texts and not own.column.is_content and _varies(own.values[rows]))
    ]
    columns, spellings = tuple(own.column for own in inputs), tuple(own.spelling for own in inputs)
    conventions = options.conventions
    layout = Layout(times.timeline, columns, spellings, conventions.na_values, contents, conventions.encoding)
    schema = Schema(
        table.labels.name,
        layout,
        periods,
        (int(numbers[0]), int(numbers[-1])),
        _label_type(table.labels),
        _phases(periods, numbers),
        table.labels.unit,
        Format(table.labels.mark, delimiter=table.raw.delimiter),
        _positive(table.labels, rows, options.positive),
        int(delay),
    )
    dataset = _dataset(table, schema, rows, texts, one_series=entity == [])
    return LoadedTable(dataset, schema, summarise(table, dataset, options.domains, bool(options.entity)))


def _usable_rows(table: TypedTable) -> np.ndarray:
    """The positions of the rows that have a time and a target, in order of time."""
    raw, times, y, target = table.raw, table.times.values, table.labels.values, table.labels.name
    timeless = np.isnan(times)
    for lost, what in ((timeless, "time"), (np.isnan(y) & ~timeless, "target")):
        if lost.any():
            raw.notes.append(f"dropped {counted(lost.sum(), 'row')} with no {what} (row {some(table.rows[lost])})")
    if not len(rows := np.flatnonzero(~timeless & ~np.isnan(y))):
        fault = f"{raw.name}: no row has both a time and a value of the target {target!r}"
        raise TdgError("; ".join([fault, *raw.warnings]))
    if not np.ptp(y[rows]):
        raise TdgError(f"the target {target!r} is the same in every row; it needs more than one class or value")
    if not np.ptp(times[rows]):
        raise TdgError(
            f"{raw.name}: every row has the same time; check {option('time')}, or leave it out to use row order"
        )
    return rows[np.argsort(times[rows], kind="stable")]


def _phases(periods: Periods, numbers: np.ndarray) -> tuple[int, ...]:
    """It takes two turns of the season to tell a place that is always skipped."""
    phases = sorted({periods.phase(number) for number in np.unique(numbers).tolist()})
    return tuple(phases) if len(phases) < periods.season and np.ptp(numbers) >= 2 * periods.season else ()


def _is_none(names: Names | None) -> bool:
    return [str(name).lower() for name in split(names)] == ["none"]


def _entity(
    table: TypedTable, options: TableOptions, rows: np.ndarray, numbers: np.ndarray, periods: Periods
) -> list[str] | None:
    """The columns that name a series; none if the whole table is one; None for no history."""
    if options.entity:
        return None if _is_none(options.entity) else table.raw.named(options.entity)
    if not table.times.meanings:
        return None
    quantities, times = table.raw.named(options.numeric), table.times.values[rows]
    named = [own for own in table.columns.values() if own.column.kind == "category"]
    numbered = [
        own
        for name, own in table.columns.items()
        if own.column.kind == "number" and name not in quantities and not own.column.unit and _is_whole(own.values)
    ]
    found = find_entity({own.column.name: own.values[rows] for own in (*named, *numbered)}, times)
    if found is None and not table.labels.classes and follows_the_season(table.labels.values[rows], numbers, periods):
        return []
    return found


def _contents(table: TypedTable, options: TableOptions, rows: np.ndarray, entity: list[str] | None) -> list[Column]:
    """Those that were named, and the other columns of free text."""
    guessing, images = not _is_none(options.text), table.raw.named(options.image)
    texts, others = (
        table.raw.named(options.text if guessing else None),
        [*table.raw.named(options.categorical), *(entity or ())],
    )
    return [
        Column(name, "image" if name in images else "text")
        for name, own in table.columns.items()
        if name in (*images, *texts) or (guessing and name not in others and is_free_text(own, rows, bool(entity)))
    ]


def _is_whole(values: np.ndarray) -> bool:
    return all((np.floor(part) == part).all() for part in (values[:100], values))


def _as_entity(own: Typed) -> Typed:
    if own.column.kind == "category":
        return replace(own, column=replace(own.column, role="entity"))
    ids, codes = np.unique(own.values, return_inverse=True)
    return Typed(Column(own.column.name, "category", "entity", tuple(f"{n:.0f}" for n in ids)), Format(), codes * 1.0)


def _varies(values: np.ndarray) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _dataset(
    table: TypedTable, schema: Schema, rows: np.ndarray, texts: dict[str, np.ndarray], one_series: bool
) -> Dataset:
    labels, times, periods = table.labels, table.times.values[rows], schema.periods
    x = schema.inputs((table.columns[column.name].values[rows] for column in schema.columns), times)
    y, task = labels.values[rows], Task("regression", x.shape[1:])
    if labels.classes:
        present, y = np.unique(y.astype(np.int64), return_inverse=True)
        task = Task("classification", x.shape[1:], tuple(labels.classes[index] for index in present))
    target = Column(labels.name, "category" if labels.classes else "number", "target", unit=labels.unit)
    stem = unicodedata.normalize("NFKD", Path(table.raw.name).stem).encode("ascii", "ignore").decode()
    return Dataset(
        "-".join(re.findall(r"[a-z0-9]+", stem.lower()))[:60] or "table",
        schema.domains(Domain(x, y, 0.0, times, table.rows[rows], texts)),
        task,
        label=labels.name,
        unit=labels.unit,
        columns=(*schema.time_columns, target, *schema.columns, *schema.layout.contents),
        periods=periods,
        calendar=tuple(cycle for cycle in LENGTHS if periods.calendar and cycle not in table.skipped),
        one_series=one_series,
        positive=schema.positive,
    )


def _positive(labels: Labels, rows: np.ndarray, named: Any) -> int | None:
    """Its index among the classes that these rows have. Of two, by default the rarer."""
    if not labels.classes:
        if named is not None:
            raise TdgError(f"{option('positive')} names a class, but the target {labels.name!r} is a number")
        return None
    present, counts = np.unique(labels.values[rows].astype(np.int64), return_counts=True)
    if len(present) < 2:
        raise TdgError(f"the target {labels.name!r} has one class in the periods whose labels are final")
    if named is None:
        return int(counts[1] <= counts[0]) if len(present) == 2 else None
    names = [str(labels.classes[index]) for index in present]
    same = (place for spelled in (str, key_of) for place, name in enumerate(names) if spelled(name) == spelled(named))
    if (place := next(same, None)) is None:
        raise unknown(f"class of {labels.name!r}", str(named), names)
    return place


def _label_type(labels: Labels) -> dict[str, Any]:
    """What `predict` needs to give a frame's classes back in their dtype."""
    dtype, classes = labels.dtype, labels.classes
    if not isinstance(dtype, pd.CategoricalDtype):
        return {"name": str(dtype)} if classes and dtype is not None and dtype.kind != "m" else {}
    categories = dtype.categories.tolist()
    plain = {*map(type, categories)} <= {str, int, float, bool} and set(classes) <= set(categories)
    return {"categories": categories, "ordered": bool(dtype.ordered)} if classes and plain else {}
