"""One command at a time in an output folder or on a model, or one would undo or report the other's work."""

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
            held.enter_context(_held(folder.resolve() / ".lock", folder))
        yield


def locked_file(path: Path) -> contextlib.AbstractContextManager[None]:
    """Wait for the lock of one file, which lies beside it."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    return _held(target.with_name(f".{target.name[:200]}.lock"), path)


@contextlib.contextmanager
def _held(lock_file: Path, guarded: Path) -> Iterator[None]:
    lock = filelock.FileLock(lock_file, is_singleton=True)
    try:
        holding = lock.acquire(blocking=False)
    except filelock.Timeout:
        say(f"another tdgbench command is using {guarded}; waiting for it to end")
        holding = lock.acquire()
    with holding:
        yield
