"""Finding the table in a sheet of cells: its header, and the rows around it that are not data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.errors import TdgError
from tdgbench.reading.cells import key_of, key_or_text, keys_of, means_missing, tidy_column
from tdgbench.reading.dates import is_date
from tdgbench.reading.limits import require_size
from tdgbench.reading.numbers import is_number
from tdgbench.reading.raw_table import RawTable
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
    written: pd.DataFrame  # the cells before they were tidied

    @classmethod
    def of(cls, name: str, written: pd.DataFrame, lengths: pd.Series, delimiter: str) -> "Grid":
        cells = pd.DataFrame({place: tidy_column(column) for place, column in written.items()})
        return cls(name, cells.dropna(how="all"), lengths, delimiter, written)


def names_in(rows: Iterable[Iterable[Any]], wanted: Sequence[str]) -> list[int]:
    """How many of the wanted names each row holds."""
    keys = keys_of(wanted)
    return [len(keys & keys_of(row)) for row in rows]


def grid_of(name: str, records: Iterable[tuple[int, Sequence[Any]]], delimiter: str = "", dtype: Any = object) -> Grid:
    """From numbered rows of any lengths, a few thousand at a time."""
    blocks, lengths, widest, records = [pd.DataFrame()], {}, 0, iter(records)
    while batch := dict(islice(records, 5000)):
        rows = {}
        for number, record in batch.items():
            end = len(record)
            while end and record[end - 1] in (None, ""):
                end -= 1
            if end:
                rows[number], lengths[number], widest = record[:end], len(record), max(widest, end)
        require_size(name, len(lengths) - HEAD_ROWS, widest)
        blocks.append(pd.DataFrame(dict(enumerate(zip_longest(*rows.values()))), list(rows), dtype=dtype))
    written = pd.concat(blocks).astype(dtype)
    return Grid.of(name, written.mask(written == ""), pd.Series(lengths, dtype=int), delimiter)


def table_in(grid: Grid, wanted: Sequence[str], keeps_every_row: bool) -> RawTable:
    if grid.cells.empty:
        raise TdgError(f"{grid.name} is empty")
    position = _header_position(grid, wanted)
    header, body = grid.cells.iloc[position], grid.cells.iloc[position + 1 :]
    notes = [f"the header is row {header.name}; what stands above it was skipped"] if position else []
    repeats = _repeats(header, body)
    if start := _second_table(grid.cells.iloc[:position], header, body, repeats):
        raise TdgError(f"{grid.name}, row {start}: a second table starts here; keep one table in a file or sheet")
    extras = {
        "repeated header": repeats,
        "units": _units(body),
        "totals or notes": _footer(header, body, grid.lengths, keeps_every_row),
    }
    for kind, rows in extras.items():
        if skipped := [row for row in rows if row in body.index]:
            body = body.drop(index=skipped)
            notes.append(f"skipped {counted(len(skipped), 'row')} of {kind} (row {some(skipped)})")

    headings = _aligned(grid, header, body)
    used = [place for place, heading in enumerate(headings) if heading or body[place].notna().any()]
    names, unnamed, warnings = distinct_names([headings[place] for place in used])
    require_size(grid.name, len(body), len(names))
    cells = body[used].set_axis(names, axis=1)
    table = RawTable(name=grid.name, cells=cells, delimiter=grid.delimiter, unnamed=unnamed)
    for note in notes:
        table.note("skipped-rows", note)
    for warning in warnings:
        table.warn("repeated-name", warning)
    if grid.delimiter and (short := list(body.index[grid.lengths[body.index] <= max(used)])):
        table.warn(
            "short-rows", f"row {some(short)}: fewer cells than the header has; the last columns were taken as empty"
        )
    places = dict(zip(used, names, strict=True))
    written = grid.written.loc[body.index, used].set_axis(names, axis=1) if keeps_every_row else table.written
    return replace(table, places=places, written=written)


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
    matches = names_in(grid.cells.head(HEAD_ROWS).to_numpy(), wanted)
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    return max(range(len(filled)), key=lambda row: (matches[row], min(filled[row], usual // 2 + 1), -row))


def _repeats(header: pd.Series, body: pd.DataFrame) -> list[int]:
    """Files that were joined end to end keep each one's header."""
    for place, heading in header.dropna().items():
        if not (same := body[place] == heading).any():
            return []
        body = body[same]
    return list(body.index)


def _second_table(titles: pd.DataFrame, header: pd.Series, body: pd.DataFrame, repeats: list[int]) -> int:
    """Its row, or 0. It has a title of its own, or another header after a gap, or years where the first has dates."""
    filled = sum(cells.notna().to_numpy(np.int16) for _, cells in body.items())  # several times as fast as `count`
    lone = (filled == 1) & (header.count() > 1)
    apart = (np.diff(body.index, prepend=0) > 1) | np.roll(lone, 1) | body.index.isin(repeats)
    for at in np.flatnonzero((apart & ~lone)[1:-1])[:1000] + 1:
        before, row, after = (body.iloc[at + step].dropna() for step in (-1, 0, 1))
        above, below = before.iloc[0], key_of(after.iloc[0])
        titled = lone[at - 1] and not _is_value(above) and above not in titles.to_numpy(object)
        if row.name in repeats:
            dated = is_date(above) or re.fullmatch(r"\d{6,8}", key_of(above))
            new = titled or bool(dated and re.fullmatch(r"(19|20)\d\d", below))
        else:
            new = _heads(row, body.head(1)) and any(map(_is_value, after)) and not _TOTAL.fullmatch(below)
        if new:
            return int(before.name if titled else row.name)
    return 0


def _heads(row: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether a row has no number or date in it, and has a word in a column that holds nothing else in `rows`."""
    columns = (rows[place].dropna().tolist() for place, cell in row.items() if not means_missing(cell))
    return not any(map(_is_value, row)) and any(
        any(map(_is_value, cells)) and all(_is_value(cell) or means_missing(cell) for cell in cells)
        for cells in columns
    )


def _units(body: pd.DataFrame) -> list[int]:
    """A first row of dashes, or with words above columns of numbers and nothing that recurs below."""
    if len(body) < 2:
        return []
    row, below = body.iloc[0].dropna(), body.iloc[1:HEAD_ROWS]
    return [body.index[0]] if (row == "-").all() or (not _recurs(row, below) and _heads(row, below)) else []


def _recurs(row: pd.Series, rows: pd.DataFrame) -> bool:
    return any((rows[place] == cell).any() for place, cell in row.items() if not means_missing(cell))


def _footer(header: pd.Series, body: pd.DataFrame, lengths: pd.Series, cautious: bool) -> list[int]:
    """The last rows, as long as each is a total, a lone remark, or remarks under columns of numbers."""
    footer: list[int] = []
    usual = body.iloc[:-1].head(HEAD_ROWS).notna().mean() > 0.5  # the columns that most rows fill
    upper = body.head(min(len(body) // 2, HEAD_ROWS))
    for number in reversed(body.index[1:][-HEAD_ROWS:]):
        filled = body.loc[number].dropna()
        first, column = filled.iloc[0], body[filled.index[0]].dropna()
        if _is_value(first) or means_missing(first) or (column == first).sum() > 1:
            break
        # A word may be a category, even "Average"; but not among dates or numbers, nor in a row that lacks a date.
        among_values = _is_value(column.iloc[0])
        is_remark = len(filled) == 1 < header.count() and (among_values or lengths[number] == 1)
        is_remark |= len(filled) > 1 and _heads(filled, upper) and not _recurs(filled, upper)
        lacking = body[usual.index[usual].difference(filled.index)].head(1).to_numpy(object).ravel()
        has_gaps = any(map(is_date, lacking)) if cautious else len(lacking) and not any(map(is_date, filled))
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
