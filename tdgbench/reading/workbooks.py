"""xlsx workbooks: the sheet that has the wanted columns, with its percentages, merged cells and empty formulas."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from tdgbench.reading.headers import HEAD_ROWS, Grid, grid_of, names_in, table_in
from tdgbench.reading.limits import readable_as, require_bytes, require_within
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted, some

Range = tuple[int, int, int, int]  # its left, top, right and bottom, counted from 1
_ESCAPE = re.compile("_x(00[01][0-9A-F])_")


def from_workbook(name: str, content: bytes, wanted: Sequence[str], keeps_every_row: bool) -> RawTable:
    percent: Counter[int] = Counter()  # by column: the numbers shown as percentages, less the others
    blank: set[tuple[int, int]] = set()

    def records(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
        for number, row in enumerate(sheet.rows, 1):
            for place, cell in enumerate(row):
                if type(cell.value) in (int, float):  # a sign in quotes or after a backslash scales nothing
                    percent[place] += 1 if "%" in re.sub(r'".*?"|[\\_].', "", cell.number_format) else -1
                elif cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
                    blank.add((number, place))
            yield number, [_unescaped(cell.value) for cell in row]

    with readable_as(name, "xlsx workbook"), warnings.catch_warnings(action="ignore"):  # of styles that it skips
        _require_small(name, content)
        sheets = _sheets(content, values=True)
        heads = (list(islice(sheet.values, HEAD_ROWS)) for sheet in sheets)
        found = [(max(names_in(head, wanted), default=0), any(map(any, head))) for head in heads]
        chosen, *rivals = [sheet for sheet, score in zip(sheets, found, strict=True) if score == max(found)]
        grid, merged = grid_of(name, records(chosen)), _merged_ranges(chosen)
        written = enumerate(_sheets(content, values=False)[sheets.index(chosen)].values if blank else (), 1)
        formulas = Counter(
            place for n, row in written for place, cell in enumerate(row) if cell and (n, place) in blank
        )
    table = _merged_table(grid, merged, wanted, keeps_every_row)
    for place, heading in table.places.items():
        if percent[place] > 0:
            table.units[heading] = "%"
        if formulas[place]:
            table.warn(
                "empty-formulas",
                f"column {heading!r} has {counted(formulas[place], 'formula')} with no stored value, read as empty; "
                "open the workbook in a spreadsheet program and save it",
            )
    if rivals:
        others = some(repr(sheet.title) for sheet in rivals)
        table.warn("other-sheets", f"only sheet {chosen.title!r} was read, though the same columns are in {others}")
    elif len(sheets) > 1:
        table.note("sheets", f"read sheet {chosen.title!r}")
    return table


def _unescaped(value: Any) -> Any:
    """A workbook spells a control character as _x000D_, which openpyxl leaves so."""
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value) if isinstance(value, str) else value


def _merged_ranges(sheet: Any) -> list[Range]:
    """openpyxl gives them only for a sheet that it holds whole in memory."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:
        after_cells = source.read().rpartition(b"sheetData")[2].decode()
    return [range_boundaries(cells) for cells in re.findall(r"mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)", after_cells)]


def _merged_table(grid: Grid, merged: list[Range], wanted: Sequence[str], keeps_every_row: bool) -> RawTable:
    """Titles and notes are merged across columns too, and must stand alone until the table is found."""
    down, across = [own for own in merged if own[0] == own[2]], [own for own in merged if own[0] != own[2]]
    grid = replace(grid, cells=_spread(grid.cells, grid.cells, down), written=_spread(grid.written, grid.written, down))
    table = table_in(grid, wanted, keeps_every_row)
    cells, written = (_spread(frame, table.places, across) for frame in (table.cells, table.written))
    return replace(table, cells=cells, written=written)


def _spread(frame: pd.DataFrame, places: Iterable[Any], merged: list[Range]) -> pd.DataFrame:
    """Each range's first value in all its cells, of the rows and the columns, at `places`, that the frame has."""
    if not merged:
        return frame
    cells, rows, columns = frame.to_numpy(object, copy=True), frame.index.tolist(), list(places)
    for left, top, right, bottom in merged:
        down = slice(bisect_left(rows, top), bisect_right(rows, bottom))
        across = slice(bisect_left(columns, left - 1), bisect_left(columns, right))
        if rows[down][:1] == [top] and columns[across][:1] == [left - 1]:
            cells[down, across] = cells[down.start, across.start]
    return pd.DataFrame(cells, frame.index, frame.columns, object)


def _sheets(content: bytes, values: bool) -> list[Any]:
    import openpyxl

    sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs write wrong ones
    return sheets


def _require_small(name: str, content: bytes) -> None:
    """Counting the cells' closing tags takes seconds where parsing them takes many minutes."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_bytes(name, sum(member.file_size for member in archive.infolist()))
        for member in filter(re.compile("worksheets/").search, archive.namelist()):
            with archive.open(member) as sheet:
                cells = sum(piece.count(b"</c>") for piece in iter(lambda: sheet.read(2**22), b""))
            require_within("cells", cells, name, "keep fewer rows or columns")
