"""From a user's table and options to a `Dataset`, with an account of every choice made on the way."""

import dataclasses
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.errors import TdgError
from tdgbench.store.backtests import ColumnLine, PeriodLine, Summary
from tdgbench.tables.cells import Conventions, Names, RawTable, key_of, split, tidy
from tdgbench.tables.columns import Column, infer_column
from tdgbench.tables.cycles import LENGTHS, cycles_in
from tdgbench.tables.files import Source, read_table
from tdgbench.tables.limits import require_within
from tdgbench.tables.numerals import NumberReader
from tdgbench.tables.periods import Periods, cut, require_valid_cut
from tdgbench.tables.schema import Schema
from tdgbench.tables.suspects import far_times, suspects, wild_cells
from tdgbench.tables.target import Target, label_type, read_target
from tdgbench.tables.timeline import Part, Times, infer_times
from tdgbench.wording import counted, some

FEWEST_PERIODS = 2


@dataclass(frozen=True)
class Question:
    """The options that `backtest` and `fit` share."""

    target: str
    time: Names | None = None
    every: str | None = None
    domains: int | None = None
    drop: Names | None = None
    task: str | None = None
    conventions: Conventions = dataclasses.field(default_factory=Conventions)


@dataclass(frozen=True, eq=False)
class Understanding:
    dataset: Dataset
    schema: Schema
    summary: Summary


def understand(source: Source, question: Question, fewest_periods: int = FEWEST_PERIODS) -> Understanding:
    require_valid_cut(question.every, question.domains)
    wanted = [str(question.target), *_names_in(question.time)]
    unused = {key_of(tidy(name)) for name in _names_in(question.drop)} - set(map(key_of, wanted))
    table = read_table(source, wanted, question.conventions, lambda name: key_of(tidy(name)) in unused)
    target_name, time_names, dropped = _named_columns(table, question)

    times = infer_times(table, time_names, wants_calendar=bool(question.every))
    candidates = [name for name in table.cells if name not in (target_name, *time_names, *dropped, *table.unnamed)]
    numbers = NumberReader(table, [target_name, *candidates])
    target = read_target(table, numbers, target_name, question.task)
    rows = _usable_rows(table, times.values, target.values, target_name)

    calendar = times.timeline.calendar
    periods = cut(times.values[rows], calendar, question.every, question.domains)
    if (far := rows[far_times(times.values[rows])]).size and time_names:
        ends = " to ".join(
            periods.label(int(number), calendar) for number in periods.numbers(times.values[rows[[0, -1]]])
        )
        table.warnings.append(
            f"row {some(table.cells.index[np.sort(far)])}: a time far from the rest stretches the table from {ends}; "
            "look for a wrong or made-up date"
        )
    if np.any(times.offsets):  # an hour comes twice when the clock goes back
        rows = rows[np.lexsort((rows, (times.values - times.offsets)[rows], periods.numbers(times.values[rows])))]
    moments, y = times.values[rows], target.values[rows]
    period_numbers, starts = np.unique(periods.numbers(moments), return_index=True)
    _check_periods(table, periods, period_numbers, calendar, question.domains, fewest_periods)

    lines = {
        name: ColumnLine(name, "left out", "no heading" if name in table.unnamed else "--drop") for name in table.cells
    }
    lines |= {name: ColumnLine(name, "time", meaning) for name, meaning in times.meanings.items()}
    lines[target_name] = ColumnLine(target_name, "target", "classes" if target.classes else "a number")
    date = next((part for part in times.timeline.parts if part.role == "date"), Part("", "date"))
    columns, values = [], {}
    for name in sorted(candidates, key=key_of):  # so that the order of a file's columns changes no result
        column, cells = infer_column(table, numbers, name, date)
        del numbers.readings[name]
        lines[name] = _describe(table, column, cells := cells[rows])
        if lines[name].use != "left out":
            columns.append(column)
            values[name] = cells
    dated = [name for name in table.cells if lines[name].use == "date" or table.cells[name].dtype.kind == "M"]
    if not time_names and (dated := [name for name in dated if name not in dropped]):
        table.warnings.append(
            f"row order is the time, though {dated[0]!r} holds dates; to use them, give --time {dated[0]}"
        )
    cycles = [cycle for cycle in cycles_in(moments) if calendar and cycle not in dropped]
    if not (columns or cycles):
        table.warnings.append("no column is left as an input, so only the target's own history can be used")

    trained_on = (int(period_numbers[0]), int(period_numbers[-1]))
    spellings = table.conventions.na_values, table.delimiter, label_type(table.dtypes.get(target_name), target.classes)
    schema = Schema(target_name, times.timeline, periods, trained_on, tuple(columns), tuple(cycles), *spellings)
    dataset = _dataset(table, schema, schema.inputs(values, moments), y, moments, target, starts)

    numeric = {column.name: values[column.name] for column in columns if column.kind == "number"}
    others = {name: cells for name, cells in values.items() if name not in numeric}
    quantities = numeric if target.classes else {target_name: y, **numeric}
    table.warnings.extend(wild_cells(quantities, table.cells.index.to_numpy()[rows]))
    table.warnings.extend(suspects(numeric, others, target_name, y, bool(target.classes)))
    summary = Summary(
        table.name,
        _task_in_words(target_name, target),
        _time_in_words(times),
        [*lines.values(), *(ColumnLine(cycle, "from the time") for cycle in cycles)],
        [
            PeriodLine(periods.label(int(number), calendar), len(domain.y))
            for number, domain in zip(period_numbers, dataset.domains, strict=True)
        ],
        table.notes,
        table.warnings,
    )
    return Understanding(dataset, schema, summary)


def _names_in(option: Names | None) -> list[str]:
    """Before the header is known, A,B may be one name or two."""
    return [str(name) for name in (*[option] * isinstance(option, str), *split(option))]


def _named_columns(table: RawTable, question: Question) -> tuple[str, list[str], list[str]]:
    """The target, the time's columns and the dropped ones, as the table spells them."""
    target = str(table.column(str(question.target)).name)
    time = list(dict.fromkeys(str(table.column(name).name) for name in table.listed(question.time)))
    dropped = [
        name if name in LENGTHS and not table.find(name) else str(table.column(name).name)
        for name in table.listed(question.drop)
    ]
    if target in (*time, *dropped):
        raise TdgError(f"the target {target!r} cannot also be given to {'--time' if target in time else '--drop'}")
    return target, time, dropped


def _usable_rows(table: RawTable, times: np.ndarray, y: np.ndarray, target: str) -> np.ndarray:
    """The positions of the rows that have a time and a target, in order of time."""
    timeless = np.isnan(times)
    for lost, what in ((timeless, "time"), (np.isnan(y) & ~timeless, "target")):
        if lost.any():
            table.notes.append(
                f"dropped {counted(lost.sum(), 'row')} with no {what} (row {some(table.cells.index[lost])})"
            )
    rows = np.flatnonzero(~timeless & ~np.isnan(y))
    if not len(rows):
        raise TdgError(
            "; ".join([f"{table.name}: no row has both a time and a value of the target {target!r}", *table.warnings])
        )
    if not np.ptp(y[rows]):
        raise TdgError(f"the target {target!r} is the same in every row; it needs more than one class or value")
    if not np.ptp(times[rows]):
        raise TdgError(f"{table.name}: every row has the same time; check --time, or leave it out to use row order")
    return rows[np.argsort(times[rows], kind="stable")]


def _check_periods(
    table: RawTable, periods: Periods, numbers: np.ndarray, calendar: bool, asked: int | None, fewest: int
) -> None:
    require_within("periods", len(numbers), table.name, "give --every a longer period, or give --domains N")
    if len(numbers) < fewest:
        if periods.every:
            cure = (
                "give --every a shorter period, or give --domains N" if periods.every != "day" else "give --domains N"
            )
        else:
            cure = "raise --domains" if asked and asked < fewest else "the time has too few distinct values"
        found = counted(len(numbers), periods.every or "period")
        raise TdgError(f"{table.name} covers {found}, but at least {fewest} periods are needed; {cure}")
    if asked and len(numbers) < asked:
        table.notes.append(f"made {len(numbers)} periods and not {asked}, since rows of the same time stay together")
    if empty := int(np.ptp(numbers)) + 1 - len(numbers):
        gaps = np.flatnonzero(np.diff(numbers) > 1)
        first = periods.label(int(numbers[gaps[0]]) + 1, calendar)
        table.notes.append(f"skipped {counted(empty, 'period')} with no rows (the first is {first})")


def _describe(table: RawTable, column: Column, values: np.ndarray) -> ColumnLine:
    if column.kind == "identifier":
        table.warnings.append(f"column {column.name!r} looks like an identifier or free text, and was left out")
        return ColumnLine(column.name, "left out", "another text in nearly every row")
    missing = int(np.isnan(values).sum())
    if missing == len(values) or np.nanmin(values) == np.nanmax(values):
        return ColumnLine(column.name, "left out", "empty" if missing == len(values) else "constant")
    if column.kind == "number":
        if column.unit == "days":
            table.notes.append(f"column {column.name!r} holds durations, counted in days")
        details = ["decimal comma" * (column.spelling == ","), column.unit and f"in {column.unit}"]
        return ColumnLine(column.name, "number", ", ".join(filter(None, details)), missing)
    if column.kind == "date":
        return ColumnLine(column.name, "date", "counted in days", missing)
    missing = int((values == 0).sum()) if column.levels[0] == "" else 0
    return ColumnLine(column.name, "category", f"{np.count_nonzero(np.bincount(values.astype(int))):,} values", missing)


def _dataset(
    table: RawTable, schema: Schema, x: np.ndarray, y: np.ndarray, times: np.ndarray, target: Target, starts: np.ndarray
) -> Dataset:
    task = Task("regression", x.shape[1:])
    if target.classes:
        task, y = dataclasses.replace(task, kind="classification", classes=target.classes), y.astype(np.int64)
    middles = map(schema.periods.middle, schema.periods.numbers(times[starts]).tolist())
    pieces = zip(*(np.split(array, starts[1:]) for array in (x, y, times)), middles, strict=True)
    domains = [Domain(inputs, labels, middle, own) for inputs, labels, own, middle in pieces]
    stem = unicodedata.normalize("NFKD", Path(table.name).stem).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[a-z0-9]+", stem.lower()))[:60] or "table"
    return Dataset(name, domains, task, categorical=schema.categorical, label=schema.target, unit=target.unit)


def _task_in_words(name: str, target: Target) -> str:
    if target.classes:
        return f"classification of {name!r} into {len(target.classes)} classes: {some(target.classes, 10)}"
    span = f"{np.nanmin(target.values):,.10g} to {np.nanmax(target.values):,.10g} {target.unit}"
    return f"regression of {name!r}, from {span.strip()}"


def _time_in_words(times: Times) -> str:
    return ", ".join(f"{name!r} as {meaning}" for name, meaning in times.meanings.items()) or "the order of the rows"
