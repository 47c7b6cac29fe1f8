"""Columns of text and images: telling free text from categories and identifiers, and finding the images' files."""

import functools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.core.columns import Column, Encoder
from tdgbench.encoders.files import find, named
from tdgbench.errors import TdgError
from tdgbench.features.words import UNSPACED
from tdgbench.options import option
from tdgbench.reading.cells import tidy
from tdgbench.reading.columns import FEWEST_ROWS, Typed
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import split

Encoders = str | Path | Encoder | Iterable[str | Path | Encoder]

SAMPLE_ROWS = 1000
PHRASE, SENTENCE = 1.8, 6  # mean words in a cell
NEWEST, NEW_SHARE = 0.2, 0.2  # of the rows; and of those, how many have a value that no earlier one had
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|(?<!\S)(?=[^\s\d]*[^\W\d_])[^\s\d{UNSPACED}]+(?!\S)")  # with no digit
_IMAGE = re.compile(r"(?i)\.(jpe?g|png|gif|bmp|tiff?|webp|avif)$")


def is_free_text(own: Typed, rows: np.ndarray, has_history: bool) -> bool:
    """Phrases of which new ones keep coming, or many sentences. In a panel, those would be the series' names."""
    if own.column.kind not in ("category", "text") or names_images(own):
        return False
    if own.column.kind == "category" and len(own.column.levels) < FEWEST_ROWS:
        return False
    words = np.mean([len(_WORD.findall(cell[:1000])) for cell in _sample(own)] or [0])
    if words < PHRASE or own.column.kind == "text":
        return bool(words >= PHRASE)
    codes = own.values[rows]
    codes = codes if own.column.levels[0] else codes[codes > 0]
    earlier, newest = np.split(codes, [int((1 - NEWEST) * len(codes))])
    keeps_coming = np.count_nonzero(~np.isin(newest, earlier)) > NEW_SHARE * len(newest)
    return bool(keeps_coming or (words >= SENTENCE and not has_history))


def names_images(own: Typed) -> bool:
    cells = _sample(own) if own.column.kind in ("category", "text") else []
    return sum(bool(_IMAGE.search(cell)) for cell in cells) > 0.9 * len(cells)


def _sample(own: Typed) -> list[str]:
    return list(filter(None, own.texts(slice(None, None, 1 + len(own.values) // SAMPLE_ROWS))))


def with_encoders(columns: Sequence[Column], encoders: Encoders | None) -> tuple[Column, ...]:
    """Each encoder goes to all the columns of its kind."""
    given: list[Any] = [encoders] if isinstance(encoders, str) and _exists(Path(encoders)) else split(encoders)
    by_kind: dict[str, Encoder] = {}
    for found in (find(named(name)) for name in given):
        if found.kind in by_kind:
            raise TdgError(f"{option('encoder')} names two models for {found.kind}; give one for each kind")
        if not any(column.kind == found.kind for column in columns):
            raise TdgError(
                f"{found.encoder.name} encodes {found.kind}, which no column holds; name one with {option(found.kind)}"
            )
        by_kind[found.kind] = found.encoder
    return tuple(replace(column, encoder=by_kind.get(column.kind, column.encoder)) for column in columns)


def located(column: Column, cells: np.ndarray, table: Source) -> np.ndarray:
    """Images' paths count from the table's folder or, if the files are not there, from the working folder."""
    if column.kind != "image":
        return cells
    paths = {cell: Path(cell) for cell in dict.fromkeys(cells) if cell}
    if address := next((cell for cell in paths if "://" in cell), None):
        raise TdgError(f"column {column.name!r} holds addresses such as {address[:80]}; download the images first")
    folders = [*([Path(table).parent] if isinstance(table, str | Path) else []), Path()]
    spellings = functools.cache(lambda folder: {tidy(path.name): path for path in folder.glob("*")})

    def on_disk(path: Path) -> Path:
        """A cell has lost its double spaces, and has its accents composed."""
        if _exists(path) or path.parent == path:
            return path
        return spellings(parent).get(path.name, path) if _exists(parent := on_disk(path.parent)) else path

    first = list(paths.values())[:SAMPLE_ROWS]
    folder = max(folders, key=lambda folder: sum(_exists(on_disk(folder / path)) for path in first))
    found = {cell: str(on_disk(folder / path).absolute()) for cell, path in paths.items()}
    return np.array([found.get(cell, "") for cell in cells], object)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110, since Path.exists raises for a name that is too long
