"""Guessing which rows below a header are not data: repeated headers, units, totals, notes and a second table.

In these functions, `body` is all that stands below the header, and a value is a number or a date.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.reading.cells import key_of, means_missing
from tdgbench.reading.date_cells import is_date
from tdgbench.reading.grids import HEAD_ROWS
from tdgbench.reading.number_cells import is_number

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|average|mean)( .*|:)?")
_PACKED_DATE = re.compile(r"\d{6,8}")
_YEAR = re.compile(r"(19|20)\d\d")
_MOST_BREAKS = 1000  # a second table is looked for at this many breaks, which keeps a file full of gaps quick


def repeated_headers(header: pd.Series, body: pd.DataFrame) -> list[int]:
    """Return the numbers of the rows that repeat the header, as in files that were joined end to end."""
    for place, heading in header.dropna().items():
        is_same = body[place] == heading
        if not is_same.any():
            return []
        body = body[is_same]
    return list(body.index)


def unit_rows(body: pd.DataFrame) -> list[int]:
    """Return the number of the first row in a list if it gives the columns' units, and otherwise an empty list.

    Such a row holds only dashes, or has words above columns of values.
    """
    if len(body) < 2:
        return []
    row = body.iloc[0].dropna()
    if (row == "-").all() or _is_remark_on(row, body.iloc[1:HEAD_ROWS]):
        return [body.index[0]]
    return []


def footer_rows(header: pd.Series, body: pd.DataFrame, lengths: pd.Series, keeps_every_row: bool) -> list[int]:
    """Return the numbers of the last rows, going up for as long as each is a total or a note."""
    footer: list[int] = []
    for number in reversed(body.index[1:][-HEAD_ROWS:]):
        row = body.loc[number].dropna()
        if not _starts_with_new_word(row, body):
            break
        if not _is_note(row, header, body, lengths[number]) and not _is_total(row, body, keeps_every_row):
            break
        footer.insert(0, number)
    return footer


def _starts_with_new_word(row: pd.Series, body: pd.DataFrame) -> bool:
    """Return whether a row's first cell is a word that stands nowhere else in its column."""
    first_cell = row.iloc[0]
    if _is_value(first_cell) or means_missing(first_cell):
        return False
    return (body[row.index[0]] == first_cell).sum() <= 1


def _starts_below_values(row: pd.Series, body: pd.DataFrame) -> bool:
    """Return whether a row's first cell is in a column of values, where a word cannot be a category."""
    return _is_value(body[row.index[0]].dropna().iloc[0])


def _is_note(row: pd.Series, header: pd.Series, body: pd.DataFrame, length: int) -> bool:
    """Return whether a row is one lone remark, or several remarks below columns of values."""
    if len(row) > 1:
        upper_half = body.head(min(len(body) // 2, HEAD_ROWS))
        return _is_remark_on(row, upper_half)
    return header.count() > 1 and (length == 1 or _starts_below_values(row, body))


def _is_total(row: pd.Series, body: pd.DataFrame, keeps_every_row: bool) -> bool:
    """Return whether a row is a total. "Average" may also be a category, so the row must differ from the others too."""
    if not _TOTAL.fullmatch(key_of(row.iloc[0])):
        return False
    if _starts_below_values(row, body):
        return True
    is_usually_filled = body.iloc[:-1].head(HEAD_ROWS).notna().mean() > 0.5
    lacking_places = body.columns[is_usually_filled].difference(row.index)
    if keeps_every_row:  # a row to predict may lack its target, so only the lack of a date counts
        return any(is_date(cell) for cell in body.iloc[0][lacking_places])
    return len(lacking_places) > 0 and not any(is_date(cell) for cell in row)


def start_of_second_table(
    titles: pd.DataFrame, header: pd.Series, body: pd.DataFrame, repeats: list[int]
) -> int | None:
    """Return the number of the row at which a second table starts, or None.

    It starts with another header after a break. If it repeats the first header, it has a title of its own, or it has
    years where the first table has dates.
    """
    is_lone = _has_one_cell(body) & (header.count() > 1)
    follows_gap = np.diff(body.index, prepend=0) > 1
    follows_break = follows_gap | np.roll(is_lone, 1) | body.index.isin(repeats)
    may_be_header = follows_break & ~is_lone
    for position in np.flatnonzero(may_be_header[1:-1])[:_MOST_BREAKS] + 1:
        before = body.iloc[position - 1].dropna()
        row = body.iloc[position].dropna()
        after = body.iloc[position + 1].dropna()
        has_title = is_lone[position - 1] and _is_new_title(before.iloc[0], titles)
        if row.name in repeats:
            starts_table = has_title or _goes_from_dates_to_years(before.iloc[0], after.iloc[0])
        else:
            starts_table = _has_words_for_values(row, body.head(1)) and _is_data(after)
        if starts_table:
            return int(before.name if has_title else row.name)
    return None


def _has_one_cell(body: pd.DataFrame) -> np.ndarray:
    """Return which rows have exactly one cell filled. This is several times as fast as `DataFrame.count`."""
    filled = np.zeros(len(body), np.int16)
    for _, cells in body.items():
        filled += cells.notna().to_numpy()
        if (filled > 1).all():
            break
    return filled == 1


def _is_new_title(cell: Any, titles: pd.DataFrame) -> bool:
    return not _is_value(cell) and cell not in titles.to_numpy(object)


def _goes_from_dates_to_years(above: Any, below: Any) -> bool:
    is_dated = is_date(above) or _PACKED_DATE.fullmatch(key_of(above))
    return bool(is_dated and _YEAR.fullmatch(key_of(below)))


def _is_data(row: pd.Series) -> bool:
    return any(_is_value(cell) for cell in row) and not _TOTAL.fullmatch(key_of(row.iloc[0]))


def _is_remark_on(row: pd.Series, other_rows: pd.DataFrame) -> bool:
    """Return whether a row has words in place of the other rows' values, and no word that they have too."""
    for place, cell in row.items():
        if not means_missing(cell) and (other_rows[place] == cell).any():
            return False
    return _has_words_for_values(row, other_rows)


def _has_words_for_values(row: pd.Series, other_rows: pd.DataFrame) -> bool:
    """Return whether a row has no value, and has a word in a column in which the other rows have only values."""
    if any(_is_value(cell) for cell in row):
        return False
    return any(_has_only_values(other_rows[place]) for place, cell in row.items() if not means_missing(cell))


def _has_only_values(cells: pd.Series) -> bool:
    present = [cell for cell in cells.dropna().tolist() if not means_missing(cell)]
    return len(present) > 0 and all(_is_value(cell) for cell in present)


def _is_value(cell: Any) -> bool:
    return is_number(cell) or is_date(cell)
