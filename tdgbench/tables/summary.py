"""An account of every choice made on the way from a table to a `Dataset`, in words and counts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.data import Dataset
from tdgbench.core.periods import Periods
from tdgbench.features.calendar import cycles_in
from tdgbench.features.steps import whole_columns
from tdgbench.options import option
from tdgbench.reading.typed_table import TypedTable
from tdgbench.store.backtests import ColumnLine, PeriodLine, Summary
from tdgbench.tables.checks import doubts_about
from tdgbench.wording import counted, some


def summarise(table: TypedTable, dataset: Dataset, asked_periods: int | None, entity_given: bool) -> Summary:
    raw, labels, meanings, task = table.raw, table.labels, table.times.meanings, dataset.raw_task
    lines = {name: ColumnLine(name, "left out", _why_left_out(table, name)) for name in raw.cells}
    lines |= {name: ColumnLine(name, "time", meaning) for name, meaning in meanings.items()}
    lines[labels.name] = ColumnLine(labels.name, "target", "classes" if labels.classes else "a number")
    for column, values in zip(task.columns, whole_columns(dataset.domains, np.arange(len(task.columns))), strict=True):
        lines[column.name] = _line(column, table.columns[column.name].spelling.style, values)
    lines |= {column.name: _content_line(column, dataset) for column in dataset.contents}
    cycles = cycles_in(np.concatenate([domain.row_times for domain in dataset.domains]), dataset.calendar)
    warnings = [*raw.warnings, *doubts_about(table, dataset)]
    if not (task.columns or cycles or dataset.contents):
        warnings.append("no column is left as an input, so only the target's own history can be used")
    span = f"{np.nanmin(labels.values):,.10g} to {np.nanmax(labels.values):,.10g} {labels.unit}".strip()
    classes = f"classification of {labels.name!r} into {len(task.classes)} classes: {some(task.classes, 10)}"
    if dataset.positive is not None:
        classes += f"; the positive one is {task.classes[dataset.positive]}"
    periods = dataset.periods
    assert periods
    numbers = periods.numbers(np.array([domain.time for domain in dataset.domains])).tolist()
    return Summary(
        raw.name,
        classes if task.classes else f"regression of {labels.name!r}, from {span}",
        ", ".join(f"{name!r} as {meaning}" for name, meaning in meanings.items()) or "the order of the rows",
        [*lines.values(), *(ColumnLine(cycle, "from the time") for cycle in cycles)],
        [PeriodLine(periods.label(n), len(domain.y)) for n, domain in zip(numbers, dataset.domains, strict=True)],
        [
            *_series_note(dataset, entity_given),
            *_content_notes(dataset),
            *raw.notes,
            *_notes(task.columns, periods, numbers, asked_periods),
        ],
        warnings,
    )


def _why_left_out(table: TypedTable, name: str) -> str:
    if not (own := table.columns.get(name)):
        return "no heading" if name in table.raw.unnamed else option("drop")
    if own.column.is_content:
        return "another text in nearly every row"
    return "empty" if np.isnan(own.values).all() else "constant"


def _line(column: Column, style: str, values: np.ndarray) -> ColumnLine:
    if column.kind == "category":
        counts = np.bincount(values.astype(int))
        missing = 0 if column.levels[0] else int(counts[0])
        return ColumnLine(
            column.name,
            "entity" if column.role == "entity" else "category",
            f"{np.count_nonzero(counts):,} values",
            missing,
        )
    details = ["decimal comma" * (style == ","), column.unit and f"in {column.unit}"]
    detail = "counted in days" if column.kind == "date" else ", ".join(filter(None, details))
    return ColumnLine(column.name, column.kind, detail, int(np.isnan(values).sum()))


def _content_line(column: Column, dataset: Dataset) -> ColumnLine:
    missing = sum(int((domain.texts[column.name] == "").sum()) for domain in dataset.domains)
    return ColumnLine(column.name, column.kind, f"by {_how_read(column)}", missing)


def _how_read(column: Column) -> str:
    own = ["its words"] if column.kind == "text" else [] if column.encoder else ["small thumbnails"]
    return " and ".join([*own, *([column.encoder.name] if column.encoder else [])])


def _content_notes(dataset: Dataset) -> Iterator[str]:
    for column in dataset.contents:
        held = "free text" if column.kind == "text" else "images"
        read = f"column {column.name!r} holds {held}, read by {_how_read(column)}"
        if column.encoder:
            yield f"{read}; if that encoder was trained on data from the tested periods, the errors may be too low"
        elif column.kind == "text":
            yield f"{read}; if it is a category, give it to {option('categorical')}"
        else:
            yield f"{read}; a pretrained model does far better, as with {option('encoder', 'facebook/dinov2-small')}"


def _series_note(dataset: Dataset, given: bool) -> Iterator[str]:
    columns = dataset.raw_task.columns
    if places := [place for place, column in enumerate(columns) if column.role == "entity"]:
        count = len(pd.DataFrame(np.concatenate([domain.x[:, places] for domain in dataset.domains])).drop_duplicates())
        found = f"{count:,} series, named by {' and '.join(repr(columns[place].name) for place in places)}"
    elif dataset.one_series:
        found = "one series, the whole table"
    else:
        return
    cure = f"; name other columns with {option('entity')}, or turn history off with {option('entity', 'none')}"
    yield f"history: {found}" if given else f"history: found {found}{cure}"


def _notes(columns: tuple[Column, ...], periods: Periods, numbers: list[int], asked: int | None) -> Iterator[str]:
    if asked and len(numbers) < asked:
        yield f"made {len(numbers)} periods and not {asked}, since rows of the same time stay together"
    if empty := sorted(set(range(numbers[0], numbers[-1])) - set(numbers)):
        yield f"skipped {counted(len(empty), 'period')} with no rows (the first is {periods.label(empty[0])})"
    yield from (f"column {c.name!r} holds durations, counted in days" for c in columns if c.unit == "days")
