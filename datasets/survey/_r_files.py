"""Reading R's data files. The largest take half a minute, so each table is kept in the cache as Parquet."""

import contextlib
import hashlib
import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.disk import cache_folder, write_atomically

CACHE_VERSION = 1  # Raise it when `_parsed` returns other cells.


def read_r(path: Path) -> pd.DataFrame:
    """Return the file's table, with floats for numbers, R's numbers for dates, text for the rest, and `row_name`."""
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    cached = cache_folder() / "built" / f"{path.stem}-{checksum[:16]}-{CACHE_VERSION}.parquet"
    with contextlib.suppress(OSError, ValueError):  # It is absent or damaged.
        return pd.read_parquet(cached)
    content = _parsed(path).to_parquet()
    with contextlib.suppress(OSError):
        write_atomically(cached, content)
    return pd.read_parquet(io.BytesIO(content))


def _parsed(path: Path) -> pd.DataFrame:
    import rdata

    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "factor": _factor, "ordered": _factor}
    with warnings.catch_warnings(action="ignore"):  # rdata warns of each class that it reads as plain numbers.
        found = rdata.read_rda(path, default_encoding="latin1", constructor_dict=constructors)[path.stem]
    table = found if isinstance(found, pd.DataFrame) else found.data  # A spatial object holds its table as `data`.
    columns = {"row_name": table.index.astype(str).to_numpy(object)}
    for name, cells in table.items():
        if pd.api.types.is_numeric_dtype(cells):
            columns[str(name)] = cells.to_numpy(np.float64, na_value=np.nan)
        else:
            columns[str(name)] = cells.astype(object).to_numpy(na_value=None)
    return pd.DataFrame(columns)


def _factor(codes: np.ndarray, attributes: Mapping[str, Any]) -> np.ndarray:
    """Return a factor's cells as text. rdata's own conversion takes them one at a time, which doubles the wait."""
    levels = np.array([None, *attributes["levels"]], object)
    return levels[np.ma.filled(codes, 0)]
