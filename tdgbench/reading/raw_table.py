"""A table before its columns have types: named columns of tidy cells, indexed by the row numbers that a user sees."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.console import say, warn
from tdgbench.errors import TdgError, unknown
from tdgbench.options import option
from tdgbench.reading.cells import by_value, key_of, matching, tidy
from tdgbench.reading.encodings import encoding_named

Names = str | Iterable[str]


@dataclass(frozen=True)
class Conventions:
    """What the user says about a file's spellings."""

    na_values: tuple[str, ...] = ()
    decimal: str = ""
    date_order: str = ""
    keeps_every_row: bool = False  # even one that looks like a total
    encoding: str = ""  # of a text file that is not UTF-8 and has no byte-order mark
    timezone: str = ""  # the clock that the user named, such as Europe/Berlin

    @classmethod
    def given(
        cls, na_values: Any, decimal: str | None, date_order: str | None, encoding: str | None = None
    ) -> "Conventions":
        if decimal not in (None, "", ".", ","):
            raise TdgError(f"{option('decimal')} takes . or , and not {decimal!r}")
        if (order := (date_order or "").lower()) not in ("", "dmy", "mdy", "ymd"):
            raise TdgError(f"{option('date_order')} takes dmy, mdy or ymd, and not {date_order!r}")
        return cls(
            tuple(map(str, split(na_values))),
            decimal or "",
            order,
            encoding=encoding_named(encoding) if encoding else "",
        )

    @property
    def na_numbers(self) -> np.ndarray:
        """Each of `na_values` as a number, or NaN."""
        return pd.to_numeric(np.array(self.na_values, object), errors="coerce").astype(float)


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str
    cells: pd.DataFrame
    delimiter: str = ""
    conventions: Conventions = Conventions()
    unnamed: tuple[str, ...] = ()  # columns with no heading, such as row names
    dtypes: dict[str, Any] = field(default_factory=dict)  # as a frame or Parquet declares them
    units: dict[str, str] = field(default_factory=dict)  # "days" for typed durations, "%" for fractions shown so
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    places: dict[int, str] = field(default_factory=dict)  # the columns' names by their places in a sheet
    found: dict[str, str] = field(default_factory=dict)  # what took a look at every column
    written: pd.DataFrame = field(default_factory=pd.DataFrame)  # of new rows: the cells before they were tidied
    sheets: dict[str, int] = field(default_factory=dict)  # those that were read, each with the number of its first row

    def note(self, code: str, text: str) -> None:
        self.notes.append(text)

    def warn(self, code: str, text: str) -> None:
        self.warnings.append(text)

    def announce(self) -> None:
        for note in self.notes:
            say(note)
        for message in self.warnings:
            warn(message)

    def is_categorical(self, name: str) -> bool:
        return isinstance(self.dtypes.get(name), pd.CategoricalDtype)

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case."""
        same = (column for column in self.cells if key_of(column) == key_of(tidy(name)))
        return name if name in self.cells else next(same, None)

    def named(self, names: Names | None) -> list[str]:
        """Names given as a list or as A,B, as the table spells them. A column's own name may hold a comma."""
        listed = [names] if isinstance(names, str) and self.find(names) else list(map(str, split(names)))
        for name in (name for name in listed if not self.find(name)):
            lone = " (one column was found: are they separated by commas, semicolons or tabs?)"
            raise TdgError(f"{self.name}: {unknown('column', name, self.cells)}{lone * (self.cells.shape[1] == 1)}")
        return list(dict.fromkeys(str(self.find(name)) for name in listed))

    def column(self, name: str, *, is_time: bool = False) -> pd.Series:
        """A column's cells, less the `na_values`. A missing 0 or 12 must not blank an hour or a month."""
        cells = self.cells[name if name in self.cells else self.named([name])[0]]
        if not self.conventions.na_values:
            return cells
        numbers = self.conventions.na_numbers
        given = np.array(self.conventions.na_values, object)[np.isnan(numbers) | (not is_time)]
        if not len(given) or cells.dtype.kind == "M":
            return cells
        if cells.dtype.kind in "iuf":
            return cells if is_time else cells.mask(cells.isin(numbers))
        blanks, own_key = {key_of(tidy(text)) for text in given}, matching(cells, r"^-?\d+\.\d*[1-9]$|^-?[1-9]\d*$")
        blank = own_key & cells.isin(blanks).to_numpy()
        blank[~own_key] = by_value(cells[~own_key], lambda cell: key_of(cell) in blanks, False)
        return cells.mask(blank)


def split(words: Any) -> list[Any]:
    if isinstance(words, str):
        return [word.strip() for word in words.split(",") if word.strip()]
    return [] if words is None else list(words) if isinstance(words, Iterable) else [words]


def possible_names(*options: Names | None) -> list[str]:
    """Before the header is known, A,B may be one name or two."""
    return [str(name) for names in options for name in (*[names] * isinstance(names, str), *split(names))]
