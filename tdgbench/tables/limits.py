"""The largest table that is read. docs/own-table.md states the same figures."""

from tdgbench.errors import TdgError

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


def require_size(name: str, rows: int, columns: int) -> None:
    require_within("rows", rows, name, "keep a sample of the rows, or the recent ones")
    require_within("columns", columns, name, "keep the columns that matter")
    require_within("cells", rows * columns, name, "keep fewer rows or columns")
