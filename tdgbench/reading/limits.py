"""What is refused: a table past the limits that docs/reference/tables.md states, and a damaged file."""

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
    if count > LIMITS[what]:
        raise TdgError(f"{holder} has more than the limit of {LIMITS[what]:,} {what}; {cure}")


def require_bytes(name: str, count: int) -> None:
    require_within("bytes", count, f"{name}, unpacked,", "keep fewer rows or columns")


@contextlib.contextmanager
def readable_as(name: str, kind: str) -> Iterator[None]:
    """A damaged file fails in the archive, the container or the cells, and each library has its own errors."""
    try:
        yield
    except (TdgError, PermissionError):
        raise
    except Exception as error:
        raise TdgError(f"{name} is not a readable {kind} ({str(tidy(error))[:200]}); export it again") from None


def require_size(name: str, rows: int, columns: int) -> None:
    require_within("rows", rows, name, "keep a sample of the rows, or the recent ones")
    require_within("columns", columns, name, "keep the columns that matter")
    require_within("cells", rows * columns, name, "keep fewer rows or columns")
