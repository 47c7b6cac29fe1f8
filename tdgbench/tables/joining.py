"""Joining a model's rows and new ones into one table, although their files may spell numbers and dates differently."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.reading.cells import FLAGS, TEXT, by_value, key_of, key_or_text
from tdgbench.reading.columns import FEW_VALUES, categories_of, has_leading_zeros, number_readings, numbers_of
from tdgbench.reading.date_columns import dates_in
from tdgbench.reading.labels import labels_of
from tdgbench.reading.limits import require_size
from tdgbench.reading.new_columns import numbers_like
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.time_parts import CLOCK, WITHIN_A_DAY, guess_hour_style, read_part
from tdgbench.reading.zones import on_one_clock
from tdgbench.tables.fitted_table import FittedTable
from tdgbench.tables.new_rows import new_labels

Pair = tuple[pd.Series, pd.Series]  # a column's old cells and its new ones


def joined_table(old: RawTable, new: RawTable, fitted: FittedTable, declared: TableSpec) -> RawTable:
    """Return the old rows followed by the new ones. The new ones keep their numbers, so that a message can name them.

    A column that one side lacks is empty there. Numbers and dates are first put into one spelling.
    """
    spec = fitted.spec
    columns = {}
    units = dict(old.units)
    for name in old.cells:
        column = spec.column(name)
        if column.role == "target":
            pair = _targets(old, new, fitted)
        elif column.kind == "hour" and any(part.kind not in WITHIN_A_DAY for part in spec.time):
            pair = _times_of_day(old, new, column)
        elif new.find(name):
            pair = _in_one_spelling(old, new, column)
        else:
            pair = old.cells[name], old.cells[name].iloc[:0].reindex(new.cells.index)
        columns[name] = _end_to_end(*pair)
        if column.unit and columns[name].dtype.kind == "f":
            units[name] = column.unit
    added = [name for name in new.cells if not old.find(name) and name not in new.unnamed]
    for name in added:
        cells = new.column(name)
        columns[name] = _end_to_end(cells.iloc[:0].reindex(old.cells.index), cells)

    cells = pd.DataFrame(columns)
    require_size("the model's table, with the new rows,", *cells.shape)
    cells.index = np.concatenate([new.row_numbers.max() + old.row_numbers, new.row_numbers])
    dtypes = old.dtypes | {name: new.dtypes[name] for name in added if name in new.dtypes}
    units |= {name: new.units[name] for name in added if name in new.units}
    declared = _with_formats(declared, spec, cells)
    delimiter = new.delimiter or old.delimiter
    vectors = {name: np.concatenate([old.vectors[name], new.vectors[name]]) for name in old.vectors}
    return RawTable(new.name, cells, delimiter, declared, dtypes=dtypes, units=units, vectors=vectors)


def _with_formats(declared: TableSpec, spec: TableSpec, cells: pd.DataFrame) -> TableSpec:
    """Return what is declared, with the time, the task, and the formats that the joined cells no longer show."""
    columns = []
    for column in spec.columns:
        written = column.format
        has_offsets = column.name in cells and cells[column.name].dtype == TEXT
        if has_offsets and written.zone.startswith("UTC") and not declared.column(column.name).format.zone:
            written = replace(written, zone="")  # More rows may show that this offset is a zone's summer time.
        if column.role in ("time", "target"):
            columns.append(replace(column, format=written, reason=""))
        elif column.kind == "image":
            columns.append(replace(column, reason=""))
        elif column.kind in ("number", "date") and column.name in cells:
            given = declared.column(column.name)
            columns.append(replace(given, format=written) if given.kind in ("", column.kind) else given)
    others = [column for column in declared.columns if column.name not in {known.name for known in columns}]
    return replace(declared, columns=(*columns, *others), positive=spec.positive, row_order=not spec.time, sheets=())


def _targets(old: RawTable, new: RawTable, fitted: FittedTable) -> Pair:
    target = fitted.spec.target
    old_labels = labels_of(old, target)
    new_values, classes = new_labels(new, fitted)
    if not classes:
        return _number_cells(old_labels.values, target), _number_cells(new_values, target)
    return _class_cells(old_labels.values, old_labels.classes), _class_cells(new_values, classes)


def _times_of_day(old: RawTable, new: RawTable, column: ColumnSpec) -> Pair:
    """Return both parts as clock times if they differ in style, as 18.5, 1830 and 18:30 do."""
    old_cells, new_cells = (table.column(column.name, is_time=True) for table in (old, new))
    old_style, new_style = (guess_hour_style(cells, column.format.style) for cells in (old_cells, new_cells))
    if old_style == new_style:
        return old_cells, new_cells
    return _clock_cells(old_cells, old_style), _clock_cells(new_cells, new_style)


def _clock_cells(cells: pd.Series, style: str) -> pd.Series:
    """Return hours as text such as 18:30:00. A cell that is no hour stays as it is, for a message to name."""
    if style == CLOCK:
        return cells
    hours = pd.Series(read_part(cells, "hour", style), cells.index)
    clocks = pd.Series(by_value(hours, _clock_text, None, object), cells.index, dtype=TEXT)
    return clocks.where(hours.between(0, 24), _as_text(cells).to_numpy())


def _clock_text(hours: float) -> str:
    minutes, seconds = divmod(round(hours * 3600), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _in_one_spelling(old: RawTable, new: RawTable, column: ColumnSpec) -> Pair:
    is_time = column.role == "time"
    pair = old.column(column.name, is_time=is_time), new.column(column.name, is_time=is_time)
    if column.role == "unused":
        return pair
    if column.kind == "date" and not (pair[0].dtype == pair[1].dtype and pair[0].dtype.kind == "M"):
        return _date_cells(old, pair[0], column), _date_cells(new, pair[1], column)
    if column.kind == "number" and not _may_be_names(old, new, column, pair):
        old_values = numbers_of(old, column).values
        return _number_cells(old_values, column), _number_cells(numbers_like(new, column), column)
    if column.kind == "category":
        return pair[0], _with_known_flags(pair[1], categories_of(old, column).levels)
    return pair


def _may_be_names(old: RawTable, new: RawTable, column: ColumnSpec, pair: Pair) -> bool:
    """Return whether a column of numbers should keep its spelling, since with more rows it may turn out to be names.

    That is so with leading zeros, as in 007, and where words such as 4+ join a few numbers.
    """
    if any(map(has_leading_zeros, pair)):
        values = [number_readings(old, column.name)[0].values, number_readings(new, str(pair[1].name))[0].values]
        return not column.unit and not any((part % 1 > 0).any() for part in values)
    words = pair[1][number_readings(new, str(pair[1].name))[0].unread]
    are_flags = all(key_of(word) in FLAGS for word in words.unique().tolist())
    return not are_flags and column.role != "time" and pair[0].nunique() <= FEW_VALUES


def _number_cells(values: np.ndarray, column: ColumnSpec) -> pd.Series:
    """Return numbers as a frame would hold them, which is as fractions if they are percentages."""
    return pd.Series(values / 100 if column.unit == "%" else values)


def _class_cells(indices: np.ndarray, classes: tuple[Any, ...]) -> pd.Series:
    names = np.array([*classes, None], object)
    return pd.Series(names[np.nan_to_num(indices, nan=-1).astype(np.int64)], dtype=object)


def _date_cells(table: RawTable, cells: pd.Series, column: ColumnSpec) -> pd.Series:
    """Return dates on the model's clock, as timestamps or, to keep their offsets, as ISO text."""
    if not cells.count():
        return pd.Series(pd.NaT, cells.index, "datetime64[us]")
    dates = dates_in(table, cells, column.format)
    if column.role != "time" or len(table.spec.time) == 1:  # A date can change clocks only together with its hour.
        dates = on_one_clock(table, cells, dates, column.format.zone)
    moments = pd.Series(np.round(dates.seconds * 1e6).astype("datetime64[us]"))
    offsets = dates.offsets
    if not isinstance(offsets, np.ndarray) or np.isnan(offsets).all():
        return moments
    return (_as_text(moments) + by_value(pd.Series(offsets), _offset_text, "", object)).astype(TEXT)


def _offset_text(seconds: float) -> str:
    hours, minutes = divmod(round(abs(seconds) / 60), 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def _with_known_flags(cells: pd.Series, levels: tuple[str, ...]) -> pd.Series:
    """Return the cells with true, 1 and their like spelled as the old rows spell yes and no, if those are all flags."""
    level_of_flag = {FLAGS.get(key_of(level)): level for level in levels if level}
    if set(level_of_flag) != {0, 1}:
        return cells
    respelled = by_value(cells, lambda cell: level_of_flag.get(FLAGS.get(key_of(cell)), cell), None, object)
    return pd.Series(respelled, dtype=object)


def _end_to_end(old: pd.Series, new: pd.Series) -> pd.Series:
    """Return both parts as one column, which is text unless they have one type or are both numbers."""
    if old.dtype != new.dtype and not (old.dtype.kind in "iuf" and new.dtype.kind in "iuf"):
        old = _as_text(old)
        new = _as_text(new)
    return pd.concat([old, new], ignore_index=True)


def _as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype == TEXT:
        return cells
    spelled = pd.Timestamp.isoformat if cells.dtype.kind == "M" else key_or_text
    return pd.Series(by_value(cells, spelled, None, object), dtype=TEXT)
