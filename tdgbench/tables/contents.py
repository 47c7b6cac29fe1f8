"""Columns of text and images: telling free text from categories and identifiers, and finding the images' files."""

import functools
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.core.columns import Column, Encoder
from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.encoders.files import find, named
from tdgbench.encoders.inline import is_inline
from tdgbench.encoders.vectors import vectors_of, with_pixel_range
from tdgbench.errors import TdgError
from tdgbench.features.words import UNSPACED
from tdgbench.options import option
from tdgbench.reading.cells import tidy
from tdgbench.reading.columns import FEWEST_ROWS, categories_of, texts_in
from tdgbench.reading.raw_table import RawTable, split
from tdgbench.tables.rows import Rows, labelled_rows

Encoders = str | Path | Encoder | Iterable[str | Path | Encoder]

SAMPLE_ROWS = 1000
PHRASE_WORDS = 1.8  # the mean number of words in a cell
SENTENCE_WORDS = 6
NEWEST_SHARE = 0.2  # Among this share of the rows, the newest,
NEW_SHARE = 0.2  # over this share must have a value that no earlier row had.
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|(?<!\S)(?=[^\s\d]*[^\W\d_])[^\s\d{UNSPACED}]+(?!\S)")  # with no digit
_IMAGE = re.compile(r"(?i)\.(jpe?g|png|gif|bmp|tiff?|webp|avif)$")


def with_contents(table: RawTable, spec: TableSpec, rows: Rows) -> TableSpec:
    """Return the spec with its columns of free text, and with identifiers left out."""
    for column in spec.with_role("input", "known", "past"):
        if column.kind in ("category", "text") and not table.spec.column(column.name).kind:
            spec = spec.with_columns(_guessed_content(table, spec, column, rows))
    for column in spec.with_role("past"):
        if column.kind in ("text", "image"):
            spec = spec.with_columns(replace(column, role="unused").because("earlier texts and images are not used"))
    for kind, encoder in (("text", spec.text_encoder), ("image", spec.image_encoder)):
        if encoder and not any(column.kind == kind and column.is_input for column in spec.columns):
            raise TdgError(f"{encoder.name} encodes {kind}, which no column holds; name one with {option(kind)}")
    for image in content_columns(spec):
        if image.kind == "image" and image.name not in table.vectors:
            found = with_pixel_range(image, _image_cells(table, image, rows), table.row_numbers)
            spec = spec.with_columns(replace(spec.column(image.name), pixel_range=found.pixel_range))
    return spec


def encode_images(table: RawTable, spec: TableSpec, device: str) -> None:
    """Give the table the vectors of its images, where it lacks them. A row with no time or label gets NaN."""
    for image in content_columns(spec):
        if image.kind == "image" and image.name not in table.vectors:
            cells = _image_cells(table, image, labelled_rows(table, spec))
            table.vectors[image.name] = vectors_of(image, cells, table.row_numbers, device)


def content_columns(spec: TableSpec) -> list[Column]:
    """Return the inputs that hold text or images, each with its encoder."""
    inputs = spec.with_role("input", "known")
    return [
        Column(column.name, "text", encoder=spec.text_encoder)
        if column.kind == "text"
        else Column(column.name, "image", encoder=spec.image_encoder, pixel_range=column.pixel_range)
        for column in inputs
        if column.kind in ("text", "image")
    ]


def encoders_by_kind(encoders: Encoders | None) -> dict[str, Encoder]:
    """Return the named models by what they encode, "text" or "image"."""
    given: list[Any] = [encoders] if isinstance(encoders, str) and _exists(Path(encoders)) else split(encoders)
    by_kind: dict[str, Encoder] = {}
    for name in given:
        found = find(named(name))
        if found.kind in by_kind:
            raise TdgError(f"{option('encoder')} names two models for {found.kind}; give one for each kind")
        by_kind[found.kind] = found.encoder
    return by_kind


def located(column: Column, cells: np.ndarray, table: RawTable) -> np.ndarray:
    """Return images' absolute paths. They count from the table's folder or, failing that, from the working folder."""
    if column.kind != "image":
        return cells
    paths = {cell: Path(cell) for cell in dict.fromkeys(cells) if cell and not is_inline(cell)}
    address = next((cell for cell in paths if "://" in cell), None)
    if address:
        raise TdgError(f"column {column.name!r} holds addresses such as {address[:80]}; download the images first")
    folders = [table.path.parent, Path()] if table.path else [Path()]
    files_by_tidy_name = functools.cache(lambda folder: {tidy(path.name): path for path in folder.glob("*")})

    def on_disk(path: Path) -> Path:
        """Return the file that a cell means, although it has lost its double spaces and has its accents composed."""
        if _exists(path) or path.parent == path:
            return path
        parent = on_disk(path.parent)
        return files_by_tidy_name(parent).get(path.name, path) if _exists(parent) else path

    sample = list(paths.values())[:SAMPLE_ROWS]
    folder = max(folders, key=lambda folder: sum(_exists(on_disk(folder / path)) for path in sample))
    found = {cell: str(on_disk(folder / path).absolute()) for cell, path in paths.items()}
    return np.array([found.get(cell, cell) for cell in cells], object)


def _image_cells(table: RawTable, column: Column, rows: Rows) -> np.ndarray:
    """Return the image of each of the table's rows, and "" for those that are not among `rows`."""
    cells = np.full(len(table.cells), "", object)
    cells[rows.positions] = texts_in(table.column(column.name).iloc[rows.positions])
    return located(column, cells, table)


def _guessed_content(table: RawTable, spec: TableSpec, column: ColumnSpec, rows: Rows) -> ColumnSpec:
    """Return a column of names or text as free text, as it is, or as an identifier that is left out."""
    cells = table.column(column.name).iloc[rows.positions[:: 1 + len(rows.y) // SAMPLE_ROWS]]
    sample = [text for text in texts_in(cells) if text]
    if sum(is_inline(text) or bool(_IMAGE.search(text)) for text in sample) > 0.9 * len(sample):
        cure = f"to use the images, give {option('image', column.name)}"
        table.warn("images", f"column {column.name!r} looks like paths of images; {cure}")
    elif spec.free_text and _is_free_text(table, spec, column, sample, rows):
        return replace(column, kind="text", reason="it holds free text")
    elif column.kind == "text" and column.name not in (spec.key or ()):
        cure = f"{option('text')} would read it as text"
        table.warn("identifier", f"column {column.name!r} looks like an identifier, and was left out; {cure}")
    return replace(column, role="unused") if column.kind == "text" else column


def _is_free_text(table: RawTable, spec: TableSpec, column: ColumnSpec, sample: list[str], rows: Rows) -> bool:
    """Return whether a column has phrases of which new ones keep coming, or sentences that name no series."""
    if column.kind == "category" and len(categories_of(table, column).levels) < FEWEST_ROWS:
        return False
    words = np.mean([len(_WORD.findall(text[:1000])) for text in sample] or [0])
    if words < PHRASE_WORDS or column.kind == "text":
        return bool(words >= PHRASE_WORDS)
    categories = categories_of(table, column)
    codes = categories.codes[rows.positions]
    if not categories.levels[0]:
        codes = codes[codes > 0]
    earlier, newest = np.split(codes, [int((1 - NEWEST_SHARE) * len(codes))])
    keeps_coming = np.count_nonzero(~np.isin(newest, earlier)) > NEW_SHARE * len(newest)
    return bool(keeps_coming or (words >= SENTENCE_WORDS and not spec.with_role("entity")))


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110, since Path.exists raises for a name that is too long
