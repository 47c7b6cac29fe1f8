"""A column's kind, and its cells as numbers: values, seconds, or the codes of categories."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tdgbench.core.table_spec import EXACT, ColumnSpec, Format
from tdgbench.options import option
from tdgbench.reading.cells import TEXT, by_value, first_of, key_of, key_or_text, matching
from tdgbench.reading.date_columns import dates_in
from tdgbench.reading.dates import Dates, share_of_dates
from tdgbench.reading.numbers import Numbers, not_a_number, read_numbers, readings_of
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.zones import on_one_clock

FEW_VALUES = 20  # So few values, such as 1, 2, 3 and 4+, are taken for categories.
FEW_STRAYS = 5
FEWEST_ROWS = 30  # Fewer rows do not show what a column is.
_NUMBERED = "shop|store|branch|outlet|site|station|item|product|article|brand|dept|department|customer|client|user"
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|sku))$|[a-z]I[dD]$")
_CODE_NAME = re.compile(
    rf"{_ID_NAME.pattern}|(?i:(^|[\W_])(zip|plz|(id|zip|post|postal)?code))$|[a-z]Code$"
    rf"|(?i:^({_NUMBERED})([\W_]?(id|no|nr|nbr|num|number))?)$"
)


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's cells as indices into its sorted levels. An empty cell is the level ""."""

    codes: np.ndarray
    levels: tuple[str, ...]


def guess_kind(table: RawTable, column: ColumnSpec, time_format: Format) -> ColumnSpec:
    """Return the column with its kind, unless that is declared, and its format. Dates follow the time's format."""
    if not column.kind:
        kind, reason = _kind_shown(table, column.name)
        column = replace(column, kind=kind).because(reason)
    if column.kind == "date":
        style = column.format.style or time_format.style
        usual = replace(column.format, style=style, zone=column.format.zone or time_format.zone)
        found = dates_of(table, replace(column, format=usual)).spelling
        return replace(column, format=replace(found, style=found.style or column.format.style))
    if column.kind == "number":
        return with_number_format(table, column)
    if column.kind == "category" and _ID_NAME.search(column.name) and has_merged_spellings(table, column.name):
        return replace(column, format=Format(EXACT)).because("ids that differ in any way stay apart")
    return column


def with_number_format(table: RawTable, column: ColumnSpec) -> ColumnSpec:
    """Return a column of numbers with its decimal mark and its unit."""
    numbers = numbers_of(table, column)
    written = Format(numbers.mark or column.format.style, delimiter=table.delimiter)
    return replace(column, format=written, unit=numbers.unit)


def values_of(table: RawTable, column: ColumnSpec) -> np.ndarray:
    """Return a column of numbers, dates or categories as numbers."""
    if column.kind == "number":
        return numbers_of(table, column).values
    if column.kind == "date":
        return dates_of(table, column).seconds
    return categories_of(table, column).codes


def number_readings(table: RawTable, name: str) -> list[Numbers]:
    """Return the ways in which a column can be read as numbers, the likeliest first."""
    return table.remembered(("readings", name), lambda: readings_of(table.column(name)))


def numbers_of(table: RawTable, column: ColumnSpec) -> Numbers:
    """Return a column's numbers. A cell that is no number is refused."""
    readings = number_readings(table, column.name)
    if readings[0].unread.any():
        raise not_a_number(table.column(column.name), readings[0])
    if column.format.style and not table.spec.decimal:
        table = replace(table, spec=replace(table.spec, decimal=column.format.style))
    return read_numbers(table, column.name, readings)


def dates_of(table: RawTable, column: ColumnSpec) -> Dates:
    """Return a column's dates, on the clock of its format or, without one, on its own."""

    def read() -> Dates:
        cells = table.column(column.name)
        return on_one_clock(table, cells, dates_in(table, cells, column.format), column.format.zone or None)

    return table.remembered(("dates", column.name), read)


def categories_of(table: RawTable, column: ColumnSpec) -> Categories:
    """Return a column's categories. Unless its style is exact, spellings such as Yes and YES are one."""
    is_exact = column.format.style == EXACT

    def read() -> Categories:
        codes, written = spellings_of(table, column.name)
        keys = written if is_exact else np.array([key_of(text) for text in written], object)
        # A level is named by its commonest spelling, whatever the order of the rows.
        order = np.lexsort((written, -np.bincount(codes)))
        _, first, merged = np.unique(keys[order], return_index=True, return_inverse=True)
        level_of_spelling = merged[np.argsort(order)]
        return Categories(level_of_spelling[codes].astype(np.float64), tuple(written[order][first]))

    return table.remembered(("categories", column.name, is_exact), read)


def spellings_of(table: RawTable, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's index among the column's distinct cells, and those as text."""

    def read() -> tuple[np.ndarray, np.ndarray]:
        codes, distinct = pd.factorize(table.column(name))
        written = [key_or_text(cell) for cell in distinct.tolist()]
        if (codes < 0).any():
            codes = np.where(codes < 0, len(written), codes)
            written.append("")
        return codes, np.array(written, object)

    return table.remembered(("spellings", name), read)


def has_merged_spellings(table: RawTable, name: str) -> bool:
    """Return whether a column has spellings that count as one category unless its style is exact."""
    forgiving = categories_of(table, ColumnSpec(name))
    return len(forgiving.levels) < len(set(spellings_of(table, name)[1]))


def texts_in(cells: pd.Series) -> np.ndarray:
    """Return the cells as an array of text, with "" for an empty one."""
    return by_value(cells, key_or_text, "", object)


def has_leading_zeros(cells: pd.Series) -> bool:
    """Return whether any cell is a whole number that starts with a needless zero, as 007 does."""
    if cells.dtype.kind != "O":
        return False
    texts = cells if cells.dtype == TEXT else cells.astype(TEXT)
    return bool(matching(texts[texts.str.startswith("0", na=False)], r"^0\d+$").any())


def are_long_codes(cells: pd.Series, reading: Numbers) -> bool:
    """Return whether a column has whole numbers so long that as quantities they would merge."""
    is_long = np.abs(reading.values) > 2**53
    return bool(is_long.any()) and cells[is_long].map(key_of).nunique() > len(np.unique(reading.values[is_long]))


def holds_numbers(table: RawTable, cells: pd.Series, reading: Numbers, other_cure: str) -> bool:
    """Return whether every cell is a number or missing.

    A few words among many numbers are refused, since reading the column as text would quietly lose it.
    """
    strays = reading.unread.sum()
    if not strays:
        return True
    readable = np.isfinite(reading.values).sum()
    if strays >= readable and not reading.mixes_marks:
        return False
    are_rare = cells[reading.unread].nunique() <= FEW_STRAYS or strays < 0.01 * readable
    if reading.mixes_marks or (are_rare and cells.nunique() > FEW_VALUES):
        raise not_a_number(cells, reading, f"correct it, give it to {option('na_values')}, or {other_cure}")
    table.warn(
        "read-as-text",
        f"{first_of(cells, reading.unread)} is not a number, so the column was read as text; "
        f"if it means a missing value, give it to {option('na_values')}",
    )
    return False


def _kind_shown(table: RawTable, name: str) -> tuple[str, str]:
    """Return the kind that a column's cells and name show, and the reason. An empty column has none."""
    cells = table.column(name)
    if not cells.count():
        return "", "it is empty"
    if table.is_categorical(name):
        return _kind_of_names(table, name, "the frame declares categories")
    if cells.dtype == TEXT and readings_of(cells.iloc[:100])[0].unread.any():  # Words recur, so each is looked at once.
        distinct = pd.Series(spellings_of(table, name)[1], dtype=TEXT)
        if not np.isfinite(readings_of(distinct[distinct != ""])[0].values).any():
            if share_of_dates(cells) > 0.9 and not _CODE_NAME.search(name):
                return "date", "it holds dates"
            return _kind_of_names(table, name, "it holds words")
    reading = number_readings(table, name)[0]
    if _CODE_NAME.search(name) and not (reading.values > np.floor(reading.values)).any():
        return _kind_of_names(table, name, "its name says that it holds names or codes")
    if are_long_codes(cells, reading):
        return _kind_of_names(table, name, "its numbers are too long to be quantities")
    if (reading.unread.any() or reading.unit) and share_of_dates(cells) > 0.9:
        return "date", "it holds dates"
    if holds_numbers(table, cells, reading, f"leave the column out with {option('drop')}"):
        return "number", "it holds numbers"
    return _kind_of_names(table, name, "it holds words")


def _kind_of_names(table: RawTable, name: str, reason: str) -> tuple[str, str]:
    """Names that recur are categories, and those that do not are text."""
    filled = int(table.column(name).count())
    distinct = np.count_nonzero(spellings_of(table, name)[1] != "")
    if distinct >= FEWEST_ROWS and distinct > 0.95 * filled and filled > len(table.cells) / 2:
        return "text", "it differs in nearly every row"
    return "category", reason
