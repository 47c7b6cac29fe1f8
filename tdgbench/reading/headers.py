"""Finding the table in a grid of cells, and naming its columns."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.reading.cells import key_or_text
from tdgbench.reading.date_cells import is_date
from tdgbench.reading.extra_rows import footer_rows, repeated_headers, start_of_second_table, unit_rows
from tdgbench.reading.grids import HEAD_ROWS, Grid, count_names
from tdgbench.reading.limits import require_size
from tdgbench.reading.raw_table import RawTable
from tdgbench.wording import counted, some

_NAME_FROM_PANDAS = re.compile(r"Unnamed: \d+")


def table_in(grid: Grid, wanted: Sequence[str], keeps_every_row: bool) -> tuple[RawTable, list[int]]:
    """Return the table that a grid holds, and the place in the grid of each of its columns."""
    if grid.cells.empty:
        raise TdgError(f"{grid.name} is empty")
    position = guess_header_position(grid, wanted)
    header = grid.cells.iloc[position]
    body, skipped = _rows_of_data(grid, position, keeps_every_row)

    headings = _headings(grid, header, body)
    places = [place for place, heading in enumerate(headings) if heading or body[place].notna().any()]
    names, unnamed, repeated = distinct_names([headings[place] for place in places])
    require_size(grid.name, len(body), len(names))
    cells = body[places].set_axis(names, axis=1)
    written = pd.DataFrame()
    if keeps_every_row:
        written = grid.written.loc[body.index, places].set_axis(names, axis=1)
    table = RawTable(name=grid.name, cells=cells, delimiter=grid.delimiter, unnamed=unnamed, written=written)

    where = f"in sheet {grid.sheet!r}, " if grid.sheet else ""
    if position > 0:
        table.note("skipped-rows", f"{where}the header is row {header.name}; what stands above it was skipped")
    for kind, rows in skipped.items():
        table.note("skipped-rows", f"{where}skipped {counted(len(rows), 'row')} of {kind} (row {some(rows)})")
    for warning in repeated:
        table.warn("repeated-name", f"{where}{warning}")
    if grid.delimiter:
        _warn_of_short_rows(table, grid.lengths, max(places) + 1)
    return table, places


def guess_header_position(grid: Grid, wanted: Sequence[str]) -> int:
    """Return the position of the first row that has most of the wanted names and is about as wide as the table."""
    head = grid.cells.head(HEAD_ROWS)
    name_counts = count_names(head.to_numpy(), wanted)
    widths = head.notna().sum(axis=1).tolist()
    usual_width = Counter(widths[len(widths) // 2 :]).most_common(1)[0][0]
    enough_width = usual_width // 2 + 1
    merits = [(count, min(width, enough_width)) for count, width in zip(name_counts, widths, strict=True)]
    return merits.index(max(merits))


def _rows_of_data(grid: Grid, position: int, keeps_every_row: bool) -> tuple[pd.DataFrame, dict[str, list[int]]]:
    """Return the rows of data below the header at `position`, and the numbers of the other rows by their kind."""
    titles = grid.cells.iloc[:position]
    header = grid.cells.iloc[position]
    body = grid.cells.iloc[position + 1 :]
    repeats = repeated_headers(header, body)
    start = start_of_second_table(titles, header, body, repeats)
    if start is not None:
        raise TdgError(f"{grid.name}, row {start}: a second table starts here; keep one table in a file or sheet")
    extra_rows = {
        "repeated header": repeats,
        "units": unit_rows(body),
        "totals or notes": footer_rows(header, body, grid.lengths, keeps_every_row),
    }
    skipped = {}
    for kind, rows in extra_rows.items():
        remaining = [row for row in rows if row in body.index]
        if remaining:
            skipped[kind] = remaining
            body = body.drop(index=remaining)
    return body, skipped


def _headings(grid: Grid, header: pd.Series, body: pd.DataFrame) -> list[str | None]:
    """Return the heading of each column of `body`, and refuse a row of a text file that is longer than the header."""
    headings = [None if pd.isna(cell) else key_or_text(cell) for cell in header]
    length = grid.lengths[header.name]
    if not grid.delimiter or body.shape[1] <= length:
        return headings
    long_rows = body.index[body.iloc[:, length:].notna().any(axis=1)]
    if long_rows.empty:
        return headings
    all_are_one_longer = (grid.lengths[body.index] == length + 1).all()
    if all_are_one_longer and body[0].is_unique and not is_date(body[0].iloc[0]):
        return [None, *headings[:-1]]  # R writes no heading, not even an empty one, above its row names
    row = long_rows[0]
    raise TdgError(
        f"{grid.name}, row {row}: {grid.lengths[row]} cells, but the header in row {header.name} has {length}; "
        f"put quotation marks around values that hold {grid.delimiter!r}"
    )


def _warn_of_short_rows(table: RawTable, lengths: pd.Series, width: int) -> None:
    rows = [row for row in lengths.index[lengths < width] if row in table.cells.index]
    if rows:
        warning = f"row {some(rows)}: fewer cells than the header has; the last columns were taken as empty"
        table.warn("short-rows", warning)


def distinct_names(headings: Sequence[str | None]) -> tuple[list[str], tuple[str, ...], list[str]]:
    """Return a different name for each column, the names of those that had none, and a warning for each repeat."""
    names: list[str] = []
    taken = set()
    unnamed = []
    warnings = []
    for number, heading in enumerate(headings, 1):
        name = heading or f"column {number}"
        while name in taken:
            name = f"{name} ({number})"
        if not heading or _NAME_FROM_PANDAS.fullmatch(heading):
            unnamed.append(name)
        elif name != heading:
            warnings.append(f"two columns are named {heading!r}; the later one is called {name!r} here")
        names.append(name)
        taken.add(name)
    return names, tuple(unnamed), warnings
