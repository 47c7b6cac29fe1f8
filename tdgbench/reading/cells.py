"""Single cells: tidying them, and what makes two of them the same, or one of them missing."""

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
FLAGS = dict.fromkeys(["1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"], 1.0)
FLAGS |= dict.fromkeys(["0", "false", "f", "no", "n", "falsch", "faux", "falso"], 0.0)

# These mean "missing" among numbers and dates only: in a column of text, NA may be North America.
_NO_VALUE = re.compile(
    r"n[./]?a\.?|-?nan|nat|null|none|<na>|missing|\\n|[-–—.?]+|#.*[!?]|#n/?[av]|[-+]?(inf(inity)?|∞)"
)
_WHOLE = re.compile(r"(-?)0*(\d+)(?:\.0)?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def tidy(cell: Any) -> Any:
    """A cell as None, a number, a truth value or text without stray spaces. Dates become ISO text."""
    if isinstance(cell, str):
        if not (cell.isascii() and cell.isprintable()):
            cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
        return " ".join(cell.split()) or None
    if cell is None or isinstance(cell, bool | np.bool_):
        return cell if cell is None else bool(cell)
    if isinstance(cell, numbers.Real | Decimal):
        whole = isinstance(cell, numbers.Integral) or (isinstance(cell, Decimal) and str(cell).isdecimal())
        return int(cell) if whole else float(cell)  # type: ignore[arg-type]
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else tidy(str(cell))


def tidy_column(cells: pd.Series) -> pd.Series:
    """Numbers, dates and text keep their type, and durations become days; any other column holds tidy cells."""
    kind = cells.dtype.kind
    if kind in "iuf" and isinstance(cells.dtype, np.dtype):
        return cells
    if kind == "f" or (kind in "iu" and not (cells.astype(float).abs() > 2**53).any()):
        return cells.astype(float)
    if kind == "m":
        return (cells / pd.Timedelta(days=1)).astype(float)
    if kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        return cells
    if getattr(cells.dtype, "storage", "") == "pyarrow" and cells.dtype.type is str:
        pieces = pa.table({"text": pa.array(cells.astype(TEXT))})["text"].chunks
        return pd.Series(TEXT.__from_arrow__(pa.chunked_array(map(_tidy_text, pieces), pa.large_string())), cells.index)
    try:
        return pd.Series(by_value(cells, tidy, None, object), cells.index, object)
    except (TypeError, NotImplementedError):  # lists and dictionaries cannot be told apart by hashing
        return tidy_column(cells.map(str, na_action="ignore"))


def _tidy_text(piece: pa.Array) -> pa.Array:
    """Most text is tidy ASCII throughout, which its bytes show at once."""
    held = np.frombuffer(piece.buffers()[2] or b"x", np.uint8)
    if held.min() >= ord(" ") and held.max() <= ord("~") and pc.min(pc.binary_length(piece)).as_py():
        spaces = held == ord(" ")
        if not spaces.any() or (not (spaces[1:] & spaces[:-1]).any() and pc.ascii_trim(piece, " ").equals(piece)):
            return piece
    untidy = pc.match_substring_regex(piece, "[^ -~]|^ | $|  |^$").fill_null(False)
    tidied = by_value(piece.filter(untidy).to_pandas(), tidy, None, object)
    return pc.replace_with_mask(piece, untidy, pa.array(tidied, piece.type)) if len(tidied) else piece


def matching(cells: pd.Series, pattern: str) -> np.ndarray:
    """Where Arrow finds the pattern in a column of text, which spares those cells a look one by one."""
    if cells.dtype != TEXT:
        return np.zeros(len(cells), bool)
    return np.array(pc.match_substring_regex(pa.array(cells), pattern).fill_null(False), bool)


def cast(texts: pd.Series, kind: pa.DataType) -> pa.Array:
    pa.array(texts.iloc[:200]).cast(kind)  # a cast that fails is slow, so try a few first
    return pa.array(texts).cast(kind)


def by_value(cells: pd.Series, convert: Callable[[Any], Any], missing: Any, dtype: Any = None) -> np.ndarray:
    """`convert` of each cell, computed once for each distinct value."""
    codes, values = pd.factorize(cells)
    return np.array([*map(convert, values.tolist()), missing], dtype)[codes]


def key_of(cell: Any) -> str:
    """What makes two cells the same name or category: Yes, YES and "yes." are, and so are 7, "07" and 7.0."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    text = unicodedata.normalize("NFKC", str(cell)).casefold()
    if text.endswith(".") and text[-2:-1].isalpha():
        return text[:-1]
    whole = _WHOLE.fullmatch(text)
    return whole[1] + whole[2] if whole else text


def keys_of(names: Iterable[Any]) -> set[str]:
    return {key_of(tidy(name)) for name in names}


def means_missing(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_NO_VALUE.fullmatch(cell.lower()))


def missing(cells: pd.Series) -> np.ndarray:
    if cells.dtype == object:
        return by_value(cells, means_missing, True)
    return cells.isna().to_numpy() | matching(cells, f"(?i)^(?:{_NO_VALUE.pattern})$")


def first_of(cells: pd.Series, where: np.ndarray) -> str:
    """For messages: the place and the content of the earliest cell among `where`."""
    chosen = cells[where]
    row = chosen.index.min()
    return f"column {cells.name!r}, row {row}: {key_or_text(chosen[row])[:60]!r}"


def key_or_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else key_of(cell)
