"""Refusing a damaged file, or a table past the limits that docs/reference/tables.md states."""

import contextlib
from collections.abc import Iterator

from tdgbench.errors import TdgError
from tdgbench.reading.cells import tidy

LIMITS = {
    "bytes": 1_000_000_000,
    "rows": 2_000_000,
    "columns": 2_000,
    "cells": 50_000_000,
    "classes": 200,
    "periods": 2_000,
}


def require_within(what: str, count: int, holder: str, cure: str) -> None:
    """Refuse a `count` that is past the limit on `what`. The message names the `holder` and ends with the `cure`."""
    if count > LIMITS[what]:
        raise TdgError(f"{holder} has more than the limit of {LIMITS[what]:,} {what}; {cure}")


def require_bytes(name: str, count: int) -> None:
    """Refuse a file that has too many bytes once it is unpacked."""
    require_within("bytes", count, f"{name}, unpacked,", "keep fewer rows or columns")


def require_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table that has too many rows, columns or cells."""
    require_within("rows", rows, name, "keep a sample of the rows, or the recent ones")
    require_within("columns", columns, name, "keep the columns that matter")
    require_within("cells", rows * columns, name, "keep fewer rows or columns")


@contextlib.contextmanager
def readable_as(name: str, kind: str) -> Iterator[None]:
    """Turn any error inside the block into the message that the file is damaged.

    A file may fail in its archive, its container or its cells, and each library has errors of its own.
    """
    try:
        yield
    except (TdgError, PermissionError):
        raise
    except Exception as error:
        cause = str(tidy(error))[:200]
        raise TdgError(f"{name} is not a readable {kind} ({cause}); export it again") from None
