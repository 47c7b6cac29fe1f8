"""Finding the table in a sheet of cells: its header, and the rows around it that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.tables.cells import RawTable, key_of, key_or_text, means_missing, tidy
from tdgbench.tables.dates import is_date
from tdgbench.tables.limits import require_size
from tdgbench.tables.numerals import is_number
from tdgbench.wording import counted, some

HEAD_ROWS = 100
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|average|mean)( .*|:)?")


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows of a file that hold anything, indexed by their numbers."""

    name: str
    cells: pd.DataFrame
    lengths: pd.Series  # the cells in each row as written, empty ones included
    delimiter: str

    def matches(self, wanted: Sequence[str]) -> list[int]:
        keys = {key_of(tidy(name)) for name in wanted}
        return [len(keys & set(map(key_of, row))) for row in self.cells.head(HEAD_ROWS).to_numpy()]

    def names_found(self, wanted: Sequence[str]) -> int:
        return max(self.matches(wanted), default=0)


def table_in(grid: Grid, wanted: Sequence[str]) -> RawTable:
    if grid.cells.empty:
        raise TdgError(f"{grid.name} is empty")
    position = _header_position(grid, wanted)
    header, body = grid.cells.iloc[position], grid.cells.iloc[position + 1 :]
    notes = [f"the header is row {header.name}; what stands above it was skipped"] if position else []
    extras = {
        "repeated header": _repeats(header, body),
        "units": _units(body),
        "totals or notes": _footer(header, body, grid.lengths),
    }
    for kind, rows in extras.items():
        if skipped := [row for row in rows if row in body.index]:
            body = body.drop(index=skipped)
            notes.append(f"skipped {counted(len(skipped), 'row')} of {kind} (row {some(skipped)})")

    headings = _aligned(grid, header, body)
    used = [place for place, heading in enumerate(headings) if heading or body[place].notna().any()]
    names, unnamed, warnings = distinct_names([headings[place] for place in used])
    require_size(grid.name, len(body), len(names))
    if grid.delimiter and (short := list(body.index[grid.lengths[body.index] <= max(used)])):
        warnings.append(f"row {some(short)}: fewer cells than the header has; the last columns were taken as empty")
    cells = body[used].set_axis(names, axis=1)
    return RawTable(grid.name, cells, grid.delimiter, unnamed=unnamed, notes=notes, warnings=warnings)


def distinct_names(headings: Sequence[str | None]) -> tuple[list[str], tuple[str, ...], list[str]]:
    """A name of its own for each column; which of them had none; and a warning for each that was repeated."""
    names: dict[str, None] = {}
    unnamed, warnings = [], []
    for number, heading in enumerate(headings, 1):
        name = heading or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        if not heading or re.fullmatch(r"Unnamed: \d+", heading):
            unnamed.append(name)
        elif name != heading:
            warnings.append(f"two columns are named {heading!r}; the later one is called {name!r} here")
        names[name] = None
    return list(names), tuple(unnamed), warnings


def _header_position(grid: Grid, wanted: Sequence[str]) -> int:
    """The first row with most of the wanted names, among those about as wide as the table."""
    filled = grid.cells.head(HEAD_ROWS).notna().sum(axis=1).to_numpy()
    matches = grid.matches(wanted)
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    return max(range(len(filled)), key=lambda row: (matches[row], min(filled[row], usual // 2 + 1), -row))


def _repeats(header: pd.Series, body: pd.DataFrame) -> list[int]:
    """Files that were joined end to end keep each one's header."""
    for place, heading in header.dropna().items():
        body = body[body[place] == heading]
    return list(body.index)


def _units(body: pd.DataFrame) -> list[int]:
    """A first row with no number or date in it, and with words or dashes above columns of numbers."""
    if len(body) < 2 or any(map(_is_value, body.iloc[0].dropna())):
        return []
    for place, cell in body.iloc[0].dropna().items():
        below = body[place].iloc[1:HEAD_ROWS].dropna()
        if (
            (cell == "-" or not means_missing(cell))
            and len(below)
            and all(_is_value(x) or means_missing(x) for x in below)
        ):
            return [body.index[0]]
    return []


def _footer(header: pd.Series, body: pd.DataFrame, lengths: pd.Series) -> list[int]:
    """The last rows, as long as each is a total or a lone remark."""
    footer: list[int] = []
    for number in reversed(body.index[1:][-HEAD_ROWS:]):
        filled = body.loc[number].dropna()
        first, column = filled.iloc[0], body[filled.index[0]].dropna()
        if _is_value(first) or means_missing(first) or (column == first).sum() > 1:
            break
        # A word may be a category, even "Average"; but not among dates or numbers, nor in a row that lacks a date.
        among_values = _is_value(column.iloc[0])
        is_remark = len(filled) == 1 < header.count() and (among_values or lengths[number] == 1)
        has_gaps = len(filled) < header.count() and not any(map(is_date, filled))
        if not (is_remark or (_TOTAL.fullmatch(key_of(first)) and (among_values or has_gaps))):
            break
        footer.insert(0, number)
    return footer


def _aligned(grid: Grid, header: pd.Series, body: pd.DataFrame) -> list[str | None]:
    """The heading of each column of `body`. R writes none, not even an empty one, above its row names."""
    headings = [None if pd.isna(cell) else key_or_text(cell) for cell in header]
    length = grid.lengths[header.name]
    overlong = body.index[body.iloc[:, length:].notna().any(axis=1)]
    if not grid.delimiter or overlong.empty:
        return headings
    labels = body[0]
    if (grid.lengths[body.index] == length + 1).all() and labels.is_unique and not is_date(labels.iloc[0]):
        return [None, *headings[:-1]]
    raise TdgError(
        f"{grid.name}, row {overlong[0]}: {grid.lengths[overlong[0]]} cells, but the header in row {header.name} has "
        f"{length}; put quotation marks around values that hold {grid.delimiter!r}"
    )


def _is_value(cell: Any) -> bool:
    return is_number(cell) or is_date(cell)
