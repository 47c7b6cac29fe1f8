"""From columns of text and images to vectors. Each distinct cell is encoded once, and then read from the cache."""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from rich.progress import track

from tdgbench.console import console, say, warn
from tdgbench.core.columns import Column
from tdgbench.core.data import Dataset
from tdgbench.encoders.cache import opened
from tdgbench.encoders.files import Found, find
from tdgbench.encoders.images import (
    THUMBNAIL_SIDE,
    Cell,
    UnreadableImage,
    content_of,
    is_deep,
    picture,
    pixel_range_of,
    thumbnails,
)
from tdgbench.encoders.networks import Encode, loaded
from tdgbench.errors import TdgError
from tdgbench.hashing import digest
from tdgbench.wording import counted

CELLS_AT_ONCE = {"text": 1024, "image": 128}  # between two writes to the cache
LINES = 10  # of progress, in a log


def with_vectors(dataset: Dataset, device: str) -> Dataset:
    domains = list(dataset.domains)
    if not (columns := [c for c in dataset.contents if c.has_vectors and c.name not in domains[0].vectors]):
        return dataset
    ends = np.cumsum([len(domain.y) for domain in domains])
    for column in columns:
        cells = _cells(dataset, column)
        vectors = vectors_of(with_pixel_range(column, cells, _ids(dataset)), cells, _ids(dataset), device)
        parts = zip(domains, np.split(vectors, ends[:-1]), strict=True)
        domains = [replace(domain, vectors={**domain.vectors, column.name: own}) for domain, own in parts]
    return replace(dataset, domains=domains)


def with_pixel_range(column: Column, cells: np.ndarray, rows: Iterable[int]) -> Column:
    """Return the column with the range that its images of more than 8 bits use, unless it has one already."""
    if column.kind != "image" or column.pixel_range:
        return column
    with _naming_the_row(column, cells, rows):
        distinct = [cell for cell in dict.fromkeys(cells.tolist()) if cell]
        return replace(column, pixel_range=pixel_range_of(distinct))


def vectors_of(column: Column, cells: np.ndarray, rows: Iterable[int], device: str) -> np.ndarray:
    """(cells, width), with NaN for an empty cell. `rows` has their numbers, for a message."""
    with _naming_the_row(column, cells, rows):
        keys = _keys_of(column, cells)
        known = _vectors_by_key(column, {key: cell for cell, key in keys.items()}, device)
    empty = np.full(len(next(iter(known.values()), [0])), np.nan, np.float32)
    return np.array([known[keys[cell]] if cell else empty for cell in cells]).reshape(len(cells), len(empty))


def outside_the_rows(dataset: Dataset) -> list[object]:
    """What the vectors depend on though the rows only name it: the encoders' files and the images'."""
    found: list[object] = [find(column.encoder).encoder for column in dataset.contents if column.encoder]
    for column in (column for column in dataset.contents if column.kind == "image"):
        with _naming_the_row(column, cells := _cells(dataset, column), _ids(dataset)):
            found.append(list(_keys_of(column, cells).values()))
    return found


def _cells(dataset: Dataset, column: Column) -> np.ndarray:
    return np.concatenate([domain.texts[column.name] for domain in dataset.domains])


def _ids(dataset: Dataset) -> Iterator[int]:
    return (int(row) for domain in dataset.domains if domain.ids is not None for row in domain.ids)


@contextlib.contextmanager
def _naming_the_row(column: Column, cells: np.ndarray, rows: Iterable[int]) -> Iterator[None]:
    try:
        yield
    except UnreadableImage as error:
        row = min(row for row, cell in zip(rows, cells, strict=True) if cell == error.cell)
        raise TdgError(f"column {column.name!r}, row {row}: {error}; correct it, or leave the cell empty") from None


def _keys_of(column: Column, cells: np.ndarray) -> dict[Cell, bytes]:
    """For each distinct cell, the SHA-256 of its text or of its image's file."""
    content = content_of if column.kind == "image" else lambda cell: str(cell).encode(errors="replace")
    return {cell: hashlib.sha256(content(cell)).digest() for cell in dict.fromkeys(cells.tolist()) if cell}


def _vectors_by_key(column: Column, cells: dict[bytes, Cell], device: str) -> dict[bytes, np.ndarray]:
    found = _found_for(column)
    with opened(_cache_name(column, found)) as cache:
        known = {key: vector for key in cells if (vector := cache.get(key)) is not None}
        # Texts of one length share a batch, which then needs no padding.
        if new := sorted((key for key in cells if key not in known), key=lambda key: -len(cells[key])):
            how = found.encoder.name if found else "thumbnails"
            say(f"encoding {counted(len(new), column.kind)} of {column.name!r} with {how}; {len(known):,} are cached")
            _warn_of_unknown_range(column, (cells[key] for key in new))
            encode = _encoding(column, found, device)
            for keys in _with_progress(new, CELLS_AT_ONCE[column.kind]):
                cache.put(keys, vectors := encode([cells[key] for key in keys]))
                known.update(zip(keys, vectors, strict=True))
    return known


def _cache_name(column: Column, found: Found | None) -> str:
    """Return a hash of all that decides a cell's vector."""
    if found is None:
        return digest(THUMBNAIL_SIDE, column.pixel_range)
    return digest(found.encoder.checksum, found.encoder.side, found.encoder.crop, column.pixel_range)


def _encoding(column: Column, found: Found | None, device: str) -> Encode:
    if column.kind == "text" and found:
        return loaded(found, device)
    encode = loaded(found, device) if found else thumbnails
    return lambda cells: encode(picture(cell, column.pixel_range) for cell in cells)


def _warn_of_unknown_range(column: Column, cells: Iterable[Cell]) -> None:
    if column.kind == "image" and not column.pixel_range and any(map(is_deep, cells)):
        warn(
            f"column {column.name!r} has images of more than 8 bits, for which the model knows no range, so they may "
            "be read as nearly black; fit it again on a table that has such images"
        )


def _found_for(column: Column) -> Found | None:
    found = find(column.encoder) if column.encoder else None
    if found and found.kind != column.kind:
        raise TdgError(f"column {column.name!r} holds {column.kind}, but {column.encoder} encodes {found.kind}")
    return found


def _with_progress(keys: Sequence[bytes], size: int) -> Iterator[Sequence[bytes]]:
    starts, shown = range(0, len(keys), size), console.is_terminal or console.is_jupyter
    for count, start in enumerate(track(starts, "encoding", console=console) if shown else starts, 1):
        yield keys[start : start + size]
        if not shown and count < len(starts) and count % (1 + len(starts) // LINES) == 0:
            say(f"encoded {start + size:,} of {len(keys):,}")
