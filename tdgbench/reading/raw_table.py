"""A table before its columns have types: named columns of tidy cells, indexed by the row numbers that a user sees."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tdgbench.core.notes import Note
from tdgbench.core.table_spec import TableSpec
from tdgbench.errors import TdgError, unknown
from tdgbench.reading.cells import by_value, key_of, matching, tidy

Names = str | Iterable[str]
Result = TypeVar("Result")

_PLAIN_NUMBER = r"^-?\d+\.\d*[1-9]$|^-?[1-9]\d*$"  # Such a cell is its own key.


@dataclass(frozen=True, eq=False)
class RawTable:
    """The cells of a file or a frame, with what the user has said about them and what there is to tell the user."""

    name: str
    cells: pd.DataFrame
    delimiter: str = ""
    spec: TableSpec = field(default_factory=TableSpec)  # what was declared, such as the values that mean "missing"
    unnamed: tuple[str, ...] = ()  # columns with no heading, such as row names
    dtypes: dict[str, Any] = field(default_factory=dict)  # as a frame or Parquet declares them
    units: dict[str, str] = field(default_factory=dict)  # "days" for typed durations, "%" for fractions shown so
    written: pd.DataFrame = field(default_factory=pd.DataFrame)  # of new rows: the cells before they were tidied
    sheets: dict[str, int] = field(default_factory=dict)  # those that were read, each with the number of its first row
    path: Path | None = None  # of the file, from which the paths of images count
    vectors: dict[str, np.ndarray] = field(default_factory=dict)  # by column of images, once they are encoded
    notes: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    found: dict[Hashable, Any] = field(default_factory=dict)  # the results of costly passes over the cells

    @property
    def row_numbers(self) -> np.ndarray:
        return self.cells.index.to_numpy()

    def note(self, code: str, text: str) -> None:
        """Keep a note for the user, unless it is there already."""
        if Note(code, text) not in self.notes:
            self.notes.append(Note(code, text))

    def warn(self, code: str, text: str) -> None:
        """Keep a warning for the user, unless it is there already."""
        if Note(code, text) not in self.warnings:
            self.warnings.append(Note(code, text))

    def error(self, text: str) -> TdgError:
        """Return an error that also gives the warnings so far, since one of them may be its cause."""
        return TdgError("; ".join([text, *map(str, self.warnings)]))

    def remembered(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return the result of `compute`, which is called only once for each key."""
        if key not in self.found:
            self.found[key] = compute()
        return self.found[key]

    def is_categorical(self, name: str) -> bool:
        return isinstance(self.dtypes.get(name), pd.CategoricalDtype)

    def find(self, name: str) -> str | None:
        """Return the table's spelling of a column's name, which may differ in letter case, or None."""
        if name in self.cells:
            return name
        wanted = key_of(tidy(name))
        return next((column for column in self.cells if key_of(column) == wanted), None)

    def named(self, names: Names | None) -> list[str]:
        """Return the table's spellings of names that are given as a list or as A,B. A name may hold a comma."""
        listed = [names] if isinstance(names, str) and self.find(names) else list(map(str, split(names)))
        for name in listed:
            if not self.find(name):
                message = f"{self.name}: {unknown('column', name, self.cells)}"
                if self.cells.shape[1] == 1:
                    message += " (one column was found: are they separated by commas, semicolons or tabs?)"
                raise TdgError(message)
        return list(dict.fromkeys(str(self.find(name)) for name in listed))

    def column(self, name: str, *, is_time: bool = False) -> pd.Series:
        """Return a column's cells with the `na_values` blanked. Their numbers do not blank an hour or a month."""
        cells = self.cells[name if name in self.cells else self.named([name])[0]]
        if not self.spec.na_values or cells.dtype.kind == "M":
            return cells
        numbers = self.spec.na_numbers
        if cells.dtype.kind in "iuf":
            return cells if is_time else cells.mask(cells.isin(numbers))
        texts = np.array(self.spec.na_values, object)
        if is_time:
            texts = texts[np.isnan(numbers)]
        blanks = {key_of(tidy(text)) for text in texts}
        if not blanks:
            return cells
        is_plain = matching(cells, _PLAIN_NUMBER)
        is_blank = is_plain & cells.isin(blanks).to_numpy()
        is_blank[~is_plain] = by_value(cells[~is_plain], lambda cell: key_of(cell) in blanks, False)
        return cells.mask(is_blank)


def split(words: Any) -> list[Any]:
    """Return the items of a list, of text such as A,B, or of a single value. None has none."""
    if words is None:
        return []
    if isinstance(words, str):
        return [word.strip() for word in words.split(",") if word.strip()]
    return list(words) if isinstance(words, Iterable) else [words]


def possible_names(*options: Names | None) -> list[str]:
    """Return the names that these options may mean. Before the header is known, A,B may be one name or two."""
    names = []
    for given in options:
        if isinstance(given, str):
            names.append(given)
        names.extend(map(str, split(given)))
    return names
