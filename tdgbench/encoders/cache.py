"""The vectors that an encoder has made, by the SHA-256 of what it read: one SQLite file for each encoder."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tdgbench.disk import cache_folder
from tdgbench.errors import TdgError

WAIT_SECONDS = 600  # for another process's write


@dataclass(frozen=True)
class Cache:
    database: sqlite3.Connection

    def get(self, key: bytes) -> np.ndarray | None:
        found = self.database.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
        return found and np.frombuffer(found[0], "<f4")

    def put(self, keys: Sequence[bytes], vectors: np.ndarray) -> None:
        """At once and for good, so that an interrupted run goes on where it stopped."""
        with self.database:
            rows = zip(keys, (vector.tobytes() for vector in vectors.astype("<f4")), strict=True)
            self.database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)


@contextlib.contextmanager
def opened(name: str) -> Iterator[Cache]:
    path = cache_folder() / "vectors" / f"{name}.sqlite"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # a vector gives away much of its text
        with contextlib.closing(sqlite3.connect(path, WAIT_SECONDS)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            yield Cache(database)
    except (sqlite3.Error, OSError) as error:
        raise TdgError(
            f"the cache of vectors, {path}, cannot be used ({error}); delete it, or set TDGBENCH_CACHE to a new folder"
        ) from None
