"""Reading an xlsx workbook: choosing the sheets that hold the table, and joining them end to end."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from tdgbench.errors import unknown
from tdgbench.options import option
from tdgbench.reading.cells import key_of, keys_of, tidy
from tdgbench.reading.grids import HEAD_ROWS, count_names
from tdgbench.reading.limits import require_size
from tdgbench.reading.raw_table import RawTable
from tdgbench.reading.worksheets import open_sheets, read_sheet, readable_workbook, require_small
from tdgbench.wording import some


def from_workbook(
    name: str, content: bytes, wanted: Sequence[str], named_sheets: Sequence[str], keeps_every_row: bool
) -> RawTable:
    """Return the table in the named sheets, or else in all the sheets that have the wanted columns."""
    with readable_workbook(name):
        require_small(name, content)
        sheets = open_sheets(content, shows_formulas=False)
        if named_sheets:
            chosen = _titles_named(list(sheets), named_sheets)
            doubtful: list[str] = []
        else:
            chosen, doubtful = guess_sheets(sheets, wanted)

    formula_sheets = functools.cache(lambda: open_sheets(content, shows_formulas=True))
    tables = {}
    row_count = 0
    for title in chosen:
        table = read_sheet(name, sheets[title], formula_sheets, wanted, keeps_every_row, is_alone=len(chosen) == 1)
        row_count += len(table.cells)
        require_size(name, row_count, table.cells.shape[1])
        if len(table.cells) > 0:
            tables[title] = table

    if len(tables) > 1:
        table = _joined(name, tables)
    elif len(tables) == 1:
        [(title, table)] = tables.items()
        table = replace(table, name=name, sheets={title: int(table.cells.index[0])})
        if len(sheets) > 1:
            table.note("sheets", f"read sheet {title!r}")
    if doubtful:
        table.warn(
            "other-sheets",
            f"sheet {some(map(repr, doubtful))} has some of the table's columns, but was not read; "
            f"{option('sheet')} names the sheets to read",
        )
    return table


def _titles_named(titles: list[str], names: Sequence[str]) -> list[str]:
    """Return the titles that the names mean, in any letter case, in the workbook's order."""
    titles_by_key = {key_of(tidy(title)): title for title in titles}
    meant = set()
    for name in names:
        title = name if name in titles else titles_by_key.get(key_of(tidy(name)))
        if title is None:
            raise unknown("sheet", str(name), titles)
        meant.add(title)
    return [title for title in titles if title in meant]


def guess_sheets(sheets: dict[str, Any], wanted: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the titles of the sheets that hold the table, and of those that pass only one of the two tests for that.

    A sheet must have as many of the wanted names as any other, and its header must be like the widest of those.
    A sheet that explains the columns may pass the first test, and a sheet of rows to predict the second.
    """
    heads = {title: list(islice(sheet.values, HEAD_ROWS)) for title, sheet in sheets.items()}
    headers = {title: _likely_header(rows, wanted) for title, rows in heads.items()}
    name_counts = {title: len(header & keys_of(wanted)) for title, header in headers.items()}
    most_names = max(name_counts.values())
    if most_names == 0:
        filled = [title for title, rows in heads.items() if any(any(row) for row in rows)]
        return (filled or list(sheets))[:1], []

    widest = max((headers[title] for title in sheets if name_counts[title] == most_names), key=len)
    chosen = []
    doubtful = []
    for title, header in headers.items():
        has_the_names = name_counts[title] == most_names
        is_alike = len(header & widest) > min(len(header), len(widest)) / 2
        if has_the_names and is_alike:
            chosen.append(title)
        elif has_the_names or is_alike:
            doubtful.append(title)
    return chosen, doubtful


def _likely_header(rows: list[Sequence[Any]], wanted: Sequence[str]) -> set[str]:
    """Return the keys of the cells in the widest of the rows that have most of the wanted names."""
    counts = count_names(rows, wanted)
    most = max(counts, default=0)
    candidates = [keys_of(row) - {""} for row, count in zip(rows, counts, strict=True) if count == most]
    return max(candidates, key=len, default=set())


def _joined(name: str, tables: dict[str, RawTable]) -> RawTable:
    """Return several sheets' tables end to end, with their columns matched by name in any letter case.

    Each sheet's rows are numbered from a round number, so that a row's number still shows its place in its sheet.
    """
    highest_row = max(table.cells.index[-1] for table in tables.values())
    step = 10 ** len(str(highest_row))
    columns: list[str] = []
    parts = {}
    for number, (title, table) in enumerate(tables.items()):
        parts[title] = _relabelled(table, columns, number * step)
        columns += [column for column in parts[title].cells if column not in columns]
    require_size(name, sum(len(part.cells) for part in parts.values()), len(columns))

    numbering = f"each further sheet adds {step} to the numbers of its rows"
    joined = RawTable(
        name=name,
        cells=pd.concat([part.cells for part in parts.values()]).astype(object).rename_axis(numbering),
        written=pd.concat([part.written for part in parts.values()]).astype(object),
        unnamed=tuple(dict.fromkeys(column for part in parts.values() for column in part.unnamed)),
        units={column: unit for part in parts.values() for column, unit in part.units.items()},
        sheets={title: int(part.cells.index[0]) for title, part in parts.items()},
        notes=[note for part in parts.values() for note in part.notes],
        warnings=[warning for part in parts.values() for warning in part.warnings],
    )
    titles = [repr(title) for title in tables]
    joined.note(
        "sheets",
        f"read the sheets {', '.join(titles)} end to end; {numbering}, so row {step + 2} is row 2 of {titles[1]}",
    )
    for title, part in parts.items():
        lacking = [repr(column) for column in columns if column not in part.cells and column not in joined.unnamed]
        if lacking:
            joined.warn("sheet-lacks-columns", f"sheet {title!r} lacks {some(lacking)}, which is empty in its rows")
    return joined


def _relabelled(table: RawTable, earlier_columns: list[str], row_offset: int) -> RawTable:
    """Return a sheet's table with its rows renumbered, and its columns spelt as the earlier sheets spell them."""
    unmatched = {key_of(column): column for column in earlier_columns if column not in table.cells}
    names = {}
    for column in table.cells:
        names[column] = column if column in earlier_columns else unmatched.pop(key_of(column), column)
    return replace(
        table,
        cells=table.cells.rename(columns=names).set_axis(table.cells.index + row_offset),
        written=table.written.rename(columns=names).set_axis(table.written.index + row_offset),
        units={names[column]: unit for column, unit in table.units.items()},
    )
