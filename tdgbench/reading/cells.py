"""Tidying single cells, and telling when two of them are the same or one of them is missing."""

import datetime
import math
import numbers
import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_TRUE_WORDS = ("1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero")
_FALSE_WORDS = ("0", "false", "f", "no", "n", "falsch", "faux", "falso")
FLAGS = dict.fromkeys(_TRUE_WORDS, 1.0) | dict.fromkeys(_FALSE_WORDS, 0.0)

# These mean "missing" among numbers and dates only: in a column of text, NA may be North America.
_NO_VALUE = re.compile(
    r"n[./]?a\.?|-?nan|nat|null|none|<na>|missing|\\n"  # words, and the \N of databases
    r"|[-–—.?]+"
    r"|#.*[!?]|#n/?[av]"  # a spreadsheet's errors
    r"|[-+]?(inf(inity)?|∞)"
)
_WHOLE_NUMBER = re.compile(r"(?P<sign>-?)(?P<digits>\d+)(?:\.0)?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")  # colour codes and control characters
_MAY_BE_UNTIDY = "[^ -~]|^ | $|  |^$"
_LARGEST_EXACT_FLOAT = 2**53


def tidy(cell: Any) -> Any:
    """Return a cell as None, a number, a truth value, or text without stray spaces. A date becomes ISO text."""
    if isinstance(cell, str):
        if not (cell.isascii() and cell.isprintable()):
            cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
        return " ".join(cell.split()) or None
    if cell is None:
        return None
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if isinstance(cell, numbers.Integral) or (isinstance(cell, Decimal) and str(cell).isdecimal()):
        return int(cell)
    if isinstance(cell, numbers.Real | Decimal):
        return float(cell)
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return tidy(str(cell))


def tidy_column(cells: pd.Series) -> pd.Series:
    """Return a column of tidy cells. Numbers, dates and text keep their type, and durations become days."""
    kind = cells.dtype.kind
    if kind in "iuf" and isinstance(cells.dtype, np.dtype):
        return cells
    if kind == "f" or (kind in "iu" and _fits_floats(cells)):
        return cells.astype(float)
    if kind == "m":
        return (cells / pd.Timedelta(days=1)).astype(float)
    if kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        return cells
    if getattr(cells.dtype, "storage", "") == "pyarrow" and cells.dtype.type is str:
        return _tidy_text(cells.astype(TEXT))
    try:
        return pd.Series(by_value(cells, tidy, None, object), cells.index, object)
    except (TypeError, NotImplementedError):  # lists and dictionaries cannot be hashed
        return tidy_column(cells.map(str, na_action="ignore"))


def _fits_floats(whole_numbers: pd.Series) -> bool:
    return not (whole_numbers.astype(float).abs() > _LARGEST_EXACT_FLOAT).any()


def _tidy_text(cells: pd.Series) -> pd.Series:
    """Return a tidy column of text. Only the distinct values that may be untidy are looked at one by one."""
    text = pa.table({"text": pa.array(cells)})["text"]
    if all(_is_tidy_ascii(chunk) for chunk in text.chunks):
        return cells
    distinct = text.unique()
    suspects = distinct.filter(pc.match_substring_regex(distinct, _MAY_BE_UNTIDY)).to_pylist()
    tidied = [tidy(cell) for cell in suspects]
    if tidied == suspects:
        return cells
    places = pc.index_in(text, pa.array(suspects, text.type))
    text = pc.if_else(places.is_valid(), pa.array(tidied, text.type).take(places), text)
    return pd.Series(TEXT.__from_arrow__(text), cells.index)


def _is_tidy_ascii(chunk: pa.Array) -> bool:
    """Return whether the cells are printable ASCII with no stray space, which their bytes show at once."""
    if pc.min(pc.binary_length(chunk)).as_py() in (0, None):
        return False
    characters = np.frombuffer(chunk.buffers()[2], np.uint8)
    lowest = characters.min()
    if lowest < ord(" ") or characters.max() > ord("~"):
        return False
    if lowest > ord(" "):
        return True
    spaces = characters == ord(" ")
    has_double_space = (spaces[1:] & spaces[:-1]).any()
    return not has_double_space and pc.ascii_trim(chunk, " ").equals(chunk)


def matching(cells: pd.Series, pattern: str) -> np.ndarray:
    """Return where Arrow finds the pattern in a column of text. Nothing matches in a column of another type."""
    if cells.dtype != TEXT:
        return np.zeros(len(cells), bool)
    return np.array(pc.match_substring_regex(pa.array(cells), pattern).fill_null(False), bool)


def cast(texts: pd.Series, kind: pa.DataType) -> pa.Array:
    """Return a column of text as another Arrow type, or raise `ArrowInvalid`."""
    pa.array(texts.iloc[:200]).cast(kind)  # a cast that fails is slow, so try a few cells first
    return pa.array(texts).cast(kind)


def by_value(cells: pd.Series, convert: Callable[[Any], Any], missing: Any, dtype: Any = None) -> np.ndarray:
    """Return `convert` of each cell, computed once for each distinct value, and `missing` for an empty cell."""
    codes, distinct = pd.factorize(cells)
    converted = [convert(cell) for cell in distinct.tolist()]
    return np.array([*converted, missing], dtype)[codes]  # an empty cell has the code -1


def key_of(cell: Any) -> str:
    """Return the text that the spellings of one name share, such as Yes, YES and "yes.", or 7, "07" and 7.0."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    text = unicodedata.normalize("NFKC", str(cell)).casefold()
    if text.endswith(".") and text[-2:-1].isalpha():
        return text[:-1]
    whole = _WHOLE_NUMBER.fullmatch(text)
    if whole:
        return whole["sign"] + (whole["digits"].lstrip("0") or "0")
    return text


def keys_of(names: Iterable[Any]) -> set[str]:
    """Return the keys of names that may be untidy."""
    return {key_of(tidy(name)) for name in names}


def key_or_text(cell: Any) -> str:
    """Return text as it is, and the key of any other cell, so that 7.0 is shown as 7."""
    return cell if isinstance(cell, str) else key_of(cell)


def means_missing(cell: Any) -> bool:
    """Return whether a cell is a usual way to write a missing number or date, such as NA."""
    return isinstance(cell, str) and bool(_NO_VALUE.fullmatch(cell.lower()))


def missing(cells: pd.Series) -> np.ndarray:
    """Return where a column of numbers or dates is empty or says that it has no value."""
    if cells.dtype == object:
        return by_value(cells, means_missing, True)
    return cells.isna().to_numpy() | matching(cells, f"(?i)^(?:{_NO_VALUE.pattern})$")


def first_of(cells: pd.Series, where: np.ndarray) -> str:
    """Return the column, row and content of the earliest cell among `where`, as the start of a message."""
    chosen = cells[where]
    row = chosen.index.min()
    numbering = f" ({cells.index.name})" if cells.index.name else ""  # of the rows of several sheets
    return f"column {cells.name!r}, row {row}{numbering}: {key_or_text(chosen[row])[:60]!r}"
