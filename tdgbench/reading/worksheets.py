"""Reading one sheet of an xlsx workbook, with its percentages, merged cells and formulas that have no value."""

import contextlib
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tdgbench.reading.grids import Grid, grid_of_records
from tdgbench.reading.headers import table_in
from tdgbench.reading.limits import readable_as, require_bytes, require_within
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted

_Range = tuple[int, int, int, int]  # its left, top, right and bottom, counted from 1
_CONTROL_CHARACTER = re.compile("_x(00[01][0-9A-F])_")
_LITERAL_IN_FORMAT = re.compile(r'".*?"|[\\_].')
_MERGED_RANGE = re.compile(r"mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)")


@contextlib.contextmanager
def readable_workbook(name: str) -> Iterator[None]:
    """Report errors inside the block as a damaged workbook, and hide openpyxl's warnings of styles that it skips."""
    with readable_as(name, "xlsx workbook"), warnings.catch_warnings(action="ignore"):
        yield


def require_small(name: str, content: bytes) -> None:
    """Refuse a workbook past the limits. Counting cells' closing tags takes seconds, and parsing them many minutes."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_bytes(name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if "worksheets/" not in member:
                continue
            cell_count = 0
            with archive.open(member) as sheet:
                while piece := sheet.read(2**22):
                    cell_count += piece.count(b"</c>")
            require_within("cells", cell_count, name, "keep fewer rows or columns")


def open_sheets(content: bytes, shows_formulas: bool) -> dict[str, Any]:
    """Return openpyxl's sheets by their titles. A formula's cell shows either the formula or its stored value."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=not shows_formulas)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs write wrong ones
    return {sheet.title: sheet for sheet in book.worksheets}


def read_sheet(
    name: str,
    sheet: Any,
    formula_sheets: Callable[[], dict[str, Any]],
    wanted: Sequence[str],
    keeps_every_row: bool,
    is_alone: bool,
) -> RawTable:
    """Return the table in one sheet. Messages name the sheet, unless it `is_alone` in being read.

    `formula_sheets` opens the workbook again to show its formulas, which is needed only if a cell has no value.
    """
    percent_votes: Counter[int] = Counter()
    blanks: set[tuple[int, int]] = set()
    with readable_workbook(name):
        grid = grid_of_records(name, _records(sheet, percent_votes, blanks), "", object)
        merged = _merged_ranges(sheet)
        formula_counts = _count_formulas(formula_sheets()[sheet.title], blanks) if blanks else Counter()
    if not is_alone:
        grid = replace(grid, name=f"{name}, sheet {sheet.title!r}", sheet=sheet.title)
    table, places = _table_with_merged_cells(grid, merged, wanted, keeps_every_row)

    units = {}
    where = "" if is_alone else f"in sheet {sheet.title!r}, "
    for place, column in zip(places, table.cells, strict=True):
        if percent_votes[place] > 0:
            units[column] = "%"
        if formula_counts[place] > 0:
            table.warn(
                "empty-formulas",
                f"{where}column {column!r} has {counted(formula_counts[place], 'formula')} with no stored value, "
                "read as empty; open the workbook in a spreadsheet program and save it",
            )
    return replace(table, units=units)


def _records(sheet: Any, percent_votes: Counter[int], blanks: set[tuple[int, int]]) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row's number and values, and fill the other two arguments on the way, since parsing is slow.

    Each number votes on whether its column shows percentages. `blanks` gets the row and place of each cell that the
    file lists with no value.
    """
    for number, row in enumerate(sheet.rows, 1):
        for place, cell in enumerate(row):
            if type(cell.value) in (int, float):
                percent_votes[place] += 1 if _shows_percentage(cell.number_format) else -1
            elif cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
                blanks.add((number, place))
        yield number, [_unescaped(cell.value) for cell in row]


def _shows_percentage(number_format: str) -> bool:
    """Return whether a format shows 0.5 as 50%. A sign in quotes or after a backslash scales nothing."""
    return "%" in number_format and "%" in _LITERAL_IN_FORMAT.sub("", number_format)


def _unescaped(value: Any) -> Any:
    """Return text with its control characters, which a workbook spells as _x000D_ and openpyxl leaves so."""
    if not isinstance(value, str):
        return value
    return _CONTROL_CHARACTER.sub(lambda code: chr(int(code[1], 16)), value)


def _count_formulas(formula_sheet: Any, blanks: set[tuple[int, int]]) -> Counter[int]:
    """Return how many of the blank cells hold a formula, by the place of their column."""
    counts: Counter[int] = Counter()
    for number, row in enumerate(formula_sheet.values, 1):
        counts.update(place for place, formula in enumerate(row) if formula and (number, place) in blanks)
    return counts


def _merged_ranges(sheet: Any) -> list[_Range]:
    """Return the merged ranges from the sheet's XML. openpyxl gives them only for a sheet that is whole in memory."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:
        after_cells = source.read().rpartition(b"sheetData")[2].decode()
    return [range_boundaries(cells) for cells in _MERGED_RANGE.findall(after_cells)]


def _table_with_merged_cells(
    grid: Grid, merged: list[_Range], wanted: Sequence[str], keeps_every_row: bool
) -> tuple[RawTable, list[int]]:
    """Return what `table_in` does, with each merged value in all the cells of its range.

    Titles and notes are merged across columns too, and must stand alone until the table is found.
    """
    in_one_column = [(left, top, right, bottom) for left, top, right, bottom in merged if left == right]
    across_columns = [(left, top, right, bottom) for left, top, right, bottom in merged if left != right]
    every_place = list(grid.cells.columns)
    cells = _fill_ranges(grid.cells, every_place, in_one_column)
    written = _fill_ranges(grid.written, every_place, in_one_column)
    table, places = table_in(replace(grid, cells=cells, written=written), wanted, keeps_every_row)
    cells = _fill_ranges(table.cells, places, across_columns)
    written = _fill_ranges(table.written, places, across_columns)
    return replace(table, cells=cells, written=written), places


def _fill_ranges(frame: pd.DataFrame, places: list[int], ranges: list[_Range]) -> pd.DataFrame:
    """Return a frame with each range's first value in all its cells. `places` are those of the frame's columns."""
    if not ranges:
        return frame
    cells = frame.to_numpy(object, copy=True)
    rows = frame.index.tolist()
    for left, top, right, bottom in ranges:
        down = slice(bisect_left(rows, top), bisect_right(rows, bottom))
        across = slice(bisect_left(places, left - 1), bisect_left(places, right))
        has_first_cell = rows[down][:1] == [top] and places[across][:1] == [left - 1]
        if has_first_cell:
            cells[down, across] = cells[down.start, across.start]
    return pd.DataFrame(cells, frame.index, frame.columns, object)
