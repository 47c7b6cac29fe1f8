"""A column of new rows, read as a model's own column was."""

import functools

import numpy as np
import pandas as pd

from tdgbench.core.columns import Column
from tdgbench.core.table_spec import EXACT, ColumnSpec
from tdgbench.errors import TdgError
from tdgbench.reading.cells import FLAGS, by_value, first_of, key_of, key_or_text
from tdgbench.reading.columns import number_readings, texts_in
from tdgbench.reading.date_columns import dates_in
from tdgbench.reading.numbers import Numbers, not_a_number, read_numbers
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.zones import on_one_clock
from tdgbench.wording import counted, some


def read_like(table: RawTable, column: Column, spec: ColumnSpec) -> np.ndarray:
    """Return the column's numbers, seconds, codes or texts. A category that the model has not seen is NaN."""
    cells = table.column(column.name)
    if column.is_content:
        values = texts_in(cells)
        is_empty = values == ""
    elif column.kind == "category":
        values = _codes(table, cells, column, spec)
        is_empty = np.isnan(values) & cells.isna().to_numpy()
    elif column.kind == "date":
        values = on_one_clock(table, cells, dates_in(table, cells, spec.format), spec.format.zone).seconds
        is_empty = np.isnan(values)
    else:
        values = numbers_like(table, spec)
        is_empty = np.isnan(values)
    if is_empty.any():
        table.warn(
            "empty-cells",
            f"column {column.name!r} has no value in {is_empty.sum():,} of {counted(len(cells), 'row')} "
            f"(row {some(cells.index[is_empty])}), which were scored without it",
        )
    return values


def numbers_like(table: RawTable, spec: ColumnSpec) -> np.ndarray:
    """Return a column's numbers in the model's unit. Words such as yes and no stand for 1 and 0."""
    cells = table.column(spec.name)
    name = str(cells.name)
    numbers = read_numbers(table, name, number_readings(table, name), spec.format)
    if numbers.unread.any():
        return _flags(cells, numbers)
    is_known = np.isfinite(numbers.values)
    if numbers.unit == spec.unit or not is_known.any():
        return numbers.values
    declared_unit = table.units.get(name)
    if declared_unit == "%" and not spec.unit:
        table.warn("unit", f"the model takes plain numbers in column {spec.name!r}, so 50% was read as 0.5")
        return numbers.values / 100
    if declared_unit and not spec.unit:
        return numbers.values
    if numbers.unit:
        fitted = f"numbers in {spec.unit!r}" if spec.unit else "plain numbers"
        raise TdgError(f"{first_of(cells, is_known)} has another unit; the model takes {fitted}")
    if spec.unit == "days" or (spec.unit == "%" and np.abs(numbers.values[is_known]).max() <= 1):
        table.warn("unit", f"{first_of(cells, is_known)} was taken to be in {spec.unit}; write the unit if it is not")
    return numbers.values


@functools.lru_cache(maxsize=256)
def codes_by_spelling(levels: tuple[str, ...]) -> dict[str, int]:
    return {level: code for code, level in enumerate(levels)}


def _flags(cells: pd.Series, numbers: Numbers) -> np.ndarray:
    flags = by_value(cells, lambda cell: FLAGS.get(key_of(cell), np.nan), np.nan, float)
    if np.isnan(flags[numbers.unread | np.isfinite(numbers.values)]).any():
        raise not_a_number(cells, numbers)
    return flags


@functools.lru_cache(maxsize=256)
def _codes_by_key(levels: tuple[str, ...]) -> dict[str, float]:
    """Return the codes by `key_of` their levels. A key that two levels share has NaN."""
    by_key: dict[str, float] = {}
    for code, key in enumerate(map(key_of, levels)):
        by_key[key] = np.nan if key in by_key else code
    by_flag = {FLAGS.get(key): code for key, code in by_key.items() if key}
    if set(by_flag) == {0, 1}:
        by_key = {word: by_flag[flag] for word, flag in FLAGS.items()} | by_key
    return by_key


def _codes(table: RawTable, cells: pd.Series, column: Column, spec: ColumnSpec) -> np.ndarray:
    by_spelling = codes_by_spelling(column.levels)
    by_key = {} if column.role == "entity" and spec.format.style == EXACT else _codes_by_key(column.levels)

    def code_of(cell: object) -> float:
        code = by_spelling.get(key_or_text(cell))
        return by_key.get(key_of(cell), np.nan) if code is None else code

    codes = by_value(cells, code_of, code_of(""), float)
    unseen = cells[np.isnan(codes)].dropna()
    if len(unseen):
        table.warn(
            "unseen-categories",
            f"column {column.name!r} has categories that the model has not seen, in {counted(len(unseen), 'row')}: "
            f"{some(map(repr, unseen.unique().tolist()), 3)}; they count as none of the known ones",
        )
    return codes
