"""A table before its columns have types: named columns of tidy cells, indexed by the row numbers that a user sees."""

import contextlib
import datetime
import math
import numbers
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tdgbench.errors import TdgError, unknown

Names = str | Iterable[str]
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
FISCAL = re.compile(r"period\[(\d*[QY]-(?!DEC)\w+)\]")  # the dtype of quarters or years that are not the calendar's
FLAGS = dict.fromkeys(["1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"], 1.0)
FLAGS |= dict.fromkeys(["0", "false", "f", "no", "n", "falsch", "faux", "falso"], 0.0)

# These mean "missing" among numbers and dates only: in a column of text, NA may be North America.
_NO_VALUE = re.compile(
    r"n[./]?a\.?|-?nan|nat|null|none|<na>|missing|\\n|[-–—.?]+|#.*[!?]|#n/?[av]|[-+]?(inf(inity)?|∞)"
)
_WHOLE = re.compile(r"(-?)0*(\d+)(?:\.0)?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


@dataclass(frozen=True)
class Conventions:
    """What the user says about a file's spellings."""

    na_values: tuple[str, ...] = ()
    decimal: str = ""
    date_order: str = ""
    scoring: bool = False  # every row that may be data is kept, since each must get its prediction
    first_format: bool = False  # read as for a model of format 1; see docs/model-format.md

    def __post_init__(self) -> None:
        if self.decimal not in ("", ".", ","):
            raise TdgError(f"--decimal takes . or , and not {self.decimal!r}")
        if self.date_order not in ("", "dmy", "mdy", "ymd"):
            raise TdgError(f"--date-order takes dmy, mdy or ymd, and not {self.date_order!r}")

    @classmethod
    def given(cls, na_values: Any, decimal: str | None, date_order: str | None) -> "Conventions":
        return cls(tuple(map(str, split(na_values))), decimal or "", (date_order or "").lower())

    @property
    def na_numbers(self) -> dict[str, float]:
        found = {}
        for text in self.na_values:
            with contextlib.suppress(ValueError):
                found[text] = float(text)
        return found


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str
    cells: pd.DataFrame
    delimiter: str = ""
    conventions: Conventions = Conventions()
    unnamed: tuple[str, ...] = ()  # columns with no heading, such as row names; never inputs
    dtypes: dict[str, Any] = field(default_factory=dict)  # as a frame or Parquet declares them
    units: dict[str, str] = field(default_factory=dict)  # "days" for typed durations, "%" for fractions shown so
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    places: dict[int, str] = field(default_factory=dict)  # the columns' names by their places in a sheet

    def is_categorical(self, name: str) -> bool:
        return isinstance(self.dtypes.get(name), pd.CategoricalDtype)

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case."""
        if name in self.cells:
            return name
        return next((column for column in self.cells if key_of(column) == key_of(tidy(name))), None)

    def column(self, name: str, *, is_time: bool = False) -> pd.Series:
        """A column's cells, less those named by --na-values. A missing 0 or 12 must not blank an hour or a month."""
        found = self.find(name)
        if found is None:
            lone = " (one column was found: are they separated by commas, semicolons or tabs?)"
            raise TdgError(f"{self.name}: {unknown('column', name, self.cells)}{lone * (self.cells.shape[1] == 1)}")
        cells = self.cells[found]
        spared = self.conventions.na_numbers if is_time else {}
        blanks = {key_of(tidy(text)) for text in self.conventions.na_values if text not in spared}
        if not blanks or cells.dtype.kind == "M":
            return cells
        if cells.dtype.kind in "iuf":
            return cells.mask(
                cells.isin([value for text, value in self.conventions.na_numbers.items() if text not in spared])
            )
        own_key = matching(cells, r"^-?\d+\.\d*[1-9]$|^-?[1-9]\d*$")
        blank = own_key & cells.isin(blanks).to_numpy()
        blank[~own_key] = by_value(cells[~own_key], lambda cell: key_of(cell) in blanks, False)
        return cells.mask(blank)

    def listed(self, names: Names | None) -> list[str]:
        """Names given as a list or as A,B. A column whose own name holds a comma is not split."""
        return [names] if isinstance(names, str) and self.find(names) else [str(name) for name in split(names)]


def split(words: Any) -> list[Any]:
    if isinstance(words, str):
        return [word.strip() for word in words.split(",") if word.strip()]
    return [] if words is None else list(words) if isinstance(words, Iterable) else [words]


def tidy(cell: Any, exact: bool = True) -> Any:
    """A cell as None, a number, a truth value or text without stray spaces. Dates become ISO text."""
    if isinstance(cell, str):
        if not (cell.isascii() and cell.isprintable()):
            cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
        return " ".join(cell.split()) or None
    if cell is None or isinstance(cell, bool | np.bool_):
        return cell if cell is None else bool(cell)
    if isinstance(cell, numbers.Real | Decimal):
        whole = isinstance(cell, numbers.Integral) or (exact and isinstance(cell, Decimal) and str(cell).isdecimal())
        return int(cell) if whole else float(cell)  # type: ignore[arg-type]
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else tidy(str(cell))


def tidy_column(cells: pd.Series, exact: bool = True) -> pd.Series:
    """Numbers, dates and text keep their type, and durations become days; any other column holds tidy cells.

    Unless `exact`, whole numbers too long for a float may be rounded.
    """
    kind = cells.dtype.kind
    if kind in "iuf" and isinstance(cells.dtype, np.dtype):
        return cells
    if kind == "f" or (kind in "iu" and not (exact and (cells.astype(float).abs() > 2**53).any())):
        return cells.astype(float)
    if kind == "m":
        return (cells / pd.Timedelta(days=1)).astype(float)
    if kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        return cells
    if getattr(cells.dtype, "storage", "") == "pyarrow" and cells.dtype.type is str:
        pieces = pa.chunked_array(pa.array(cells.astype(TEXT))).chunks
        return pd.Series(TEXT.__from_arrow__(pa.chunked_array(map(_tidy_text, pieces), pa.large_string())), cells.index)
    try:
        return pd.Series(by_value(cells, lambda cell: tidy(cell, exact), None, object), cells.index, object)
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


def by_value(cells: pd.Series, convert: Callable[[Any], Any], missing: Any, dtype: Any = None) -> np.ndarray:
    """`convert` of each cell, computed once for each distinct value."""
    codes, values = pd.factorize(cells)
    return np.array([*map(convert, values.tolist()), missing], dtype)[codes]


def key_of(cell: Any) -> str:
    """What makes two cells the same name or category: Yes, YES and "yes." are, and so are 7, "07" and 7.0."""
    if isinstance(cell, float) and math.isnan(cell):
        return ""
    text = "" if cell is None else unicodedata.normalize("NFKC", str(cell)).casefold()
    if text.endswith(".") and text[-2:-1].isalpha():
        return text[:-1]
    whole = _WHOLE.fullmatch(text)
    return whole[1] + whole[2] if whole else text


def means_missing(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_NO_VALUE.fullmatch(cell.lower()))


def missing(cells: pd.Series) -> np.ndarray:
    if cells.dtype == object:
        return by_value(cells, means_missing, True)
    found = cells.isna().to_numpy(copy=True)
    if cells.dtype == TEXT:
        likely = ((cells.str.len() < 10) | (cells < "0")).to_numpy(bool)  # short, or starting with a sign
        found[likely] = matching(cells[likely], f"(?i)^(?:{_NO_VALUE.pattern})$")
    return found


def first_of(cells: pd.Series, where: np.ndarray) -> str:
    """For messages: the place and the content of the earliest cell among `where`."""
    chosen = cells[where]
    row = chosen.index.min()
    return f"column {cells.name!r}, row {row}: {key_or_text(chosen[row])[:60]!r}"


def key_or_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else key_of(cell)
