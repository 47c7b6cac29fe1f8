"""One command at a time in an output folder, or two would report each other's runs."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from tdgbench.console import say


@contextlib.contextmanager
def locked(*folders: Path) -> Iterator[None]:
    """Waits its turn for each, outermost first. The system releases the lock of a process that is killed.

    The lock lies outside `.cache`, which may be deleted at any time. Its holder can take it again.
    """
    with contextlib.ExitStack() as held:
        for folder in sorted(set(folders)):
            folder.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(folder.resolve() / ".lock", is_singleton=True)
            try:
                held.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                say(f"another tdgbench command is using {folder}; waiting for it to end")
                held.enter_context(lock.acquire())
        yield
