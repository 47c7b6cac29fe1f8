"""One command at a time in an output folder, or two would report each other's runs."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from tdgbench.console import say


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits its turn. The system releases the lock of a process that is killed."""
    (folder / ".cache").mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".cache" / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        say(f"another tdgbench command is using {folder}; waiting for it to end (or give this one another --out)")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
