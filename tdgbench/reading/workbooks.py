"""xlsx workbooks: the sheet that has the wanted columns, with its percentages and its formulas that lack a value."""

import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tdgbench.reading.headers import HEAD_ROWS, grid_of, names_in, table_in
from tdgbench.reading.limits import readable_as, require_bytes, require_within
from tdgbench.reading.raw_table import Conventions, RawTable
from tdgbench.wording import counted, some


def from_workbook(name: str, content: bytes, wanted: Sequence[str], conventions: Conventions) -> RawTable:
    percent: Counter[int] = Counter()  # by column: the numbers shown as percentages, less the others
    blank: set[tuple[int, int]] = set()

    def records(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
        for number, row in enumerate(sheet.rows, 1):
            for place, cell in enumerate(row):
                if type(cell.value) in (int, float):  # a sign in quotes or after a backslash scales nothing
                    percent[place] += 1 if "%" in re.sub(r'".*?"|[\\_].', "", cell.number_format) else -1
                elif cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
                    blank.add((number, place))
            yield number, [cell.value for cell in row]

    with readable_as(name, "xlsx workbook"), warnings.catch_warnings(action="ignore"):  # of styles that it skips
        _require_small(name, content)
        sheets = _sheets(content, values=True)
        heads = (list(islice(sheet.values, HEAD_ROWS)) for sheet in sheets)
        found = [(max(names_in(head, wanted), default=0), any(map(any, head))) for head in heads]
        chosen, *rivals = [sheet for sheet, score in zip(sheets, found, strict=True) if score == max(found)]
        grid = grid_of(name, records(chosen))
        written = enumerate(_sheets(content, values=False)[sheets.index(chosen)].values if blank else (), 1)
        formulas = Counter(
            place for n, row in written for place, cell in enumerate(row) if cell and (n, place) in blank
        )
    table = table_in(grid, wanted, conventions)
    for place, heading in table.places.items():
        if percent[place] > 0:
            table.units[heading] = "%"
        if formulas[place]:
            table.warnings.append(
                f"column {heading!r} has {counted(formulas[place], 'formula')} with no stored value, read as empty; "
                "open the workbook in a spreadsheet program and save it"
            )
    if rivals:
        others = some(repr(sheet.title) for sheet in rivals)
        table.warnings.append(f"only sheet {chosen.title!r} was read, though the same columns are in {others}")
    elif len(sheets) > 1:
        table.notes.append(f"read sheet {chosen.title!r}")
    return table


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
