"""Pools of workers: processes on this machine, or a Dask cluster. A split's rows reach each worker once."""

import functools
import logging
import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
import uuid
import weakref
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol

import cloudpickle
import loky

from tdgbench.console import say
from tdgbench.core.splits import Problem, Split
from tdgbench.errors import TdgError
from tdgbench.experiments.jobs import Job, Outcome, perform

CONNECT_SECONDS = 5
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    # Else glibc hands each step's tensors back to the kernel, and the next step faults them in again.
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    # Else loky takes a later job's import of torch for a leak, and restarts the worker with a warning.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Pool(Protocol):
    def capacity(self) -> int:
        """How many jobs to keep in flight."""

    def submit(self, job: Job, split: Split) -> Future[Outcome]: ...

    def close(self) -> None:
        """Abandon the jobs in flight."""


class LocalPool:
    """One executor for each worker, because a killed process breaks its executor and all jobs in it."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.slots: list[tuple[loky.ProcessPoolExecutor, Future[Outcome]]] = []
        self.folder = Path(tempfile.mkdtemp(prefix="tdgbench-"))
        self.files: weakref.WeakKeyDictionary[Split, Path] = weakref.WeakKeyDictionary()

    def capacity(self) -> int:
        return self.jobs

    def submit(self, job: Job, split: Split) -> Future[Outcome]:
        executor = self._idle_executor() or _new_executor(self.folder)
        try:
            future = executor.submit(_perform_on_file, job, self._file(split))
        except loky.BrokenProcessPool:
            executor.shutdown(kill_workers=True)
            executor = _new_executor(self.folder)
            future = executor.submit(_perform_on_file, job, self._file(split))
        self.slots.append((executor, future))
        return future

    def close(self) -> None:
        for executor, _ in self.slots:
            executor.shutdown(kill_workers=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _file(self, split: Split) -> Path:
        """A file spares both sides the copy in memory that a pipe would need. It lasts as long as the split."""
        if split not in self.files:
            self.files[split] = path = self.folder / uuid.uuid4().hex
            with path.open("wb") as file:
                cloudpickle.dump(split.problems, file)
            weakref.finalize(split, path.unlink, missing_ok=True)
        return self.files[split]

    def _idle_executor(self) -> loky.ProcessPoolExecutor | None:
        for slot in self.slots:
            if slot[1].done():
                self.slots.remove(slot)
                return slot[0]
        return None


def _new_executor(folder: Path) -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(), folder), env=_ENVIRONMENT)


@functools.lru_cache(maxsize=1)
def _problems_in(path: Path) -> tuple[Problem, ...]:
    _problems_in.cache_clear()  # the last split's rows make room first
    with path.open("rb") as file:
        return pickle.load(file)


def _perform_on_file(job: Job, path: Path) -> Outcome:
    return perform(job, _problems_in(path))


def _start_worker(driver: int, folder: Path) -> None:
    """Leave Ctrl-C to the driver, keep a method's prints off standard output, and end when the driver does."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    if os.getppid() == driver:
        threading.Thread(target=watch, daemon=True).start()


class DaskPool:
    """The rows and any plug-in's text go through the scheduler, so the workers need tdgbench but no shared disk."""

    def __init__(self, scheduler: str) -> None:
        try:
            import dask
            import distributed
        except ImportError:
            raise TdgError("--scheduler needs Dask: in the checkout, run pip install '.[cluster]'") from None
        self.settings = dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"})
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self.client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TdgError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
        self.scheduler = scheduler
        self.executor = self.client.get_executor(pure=False)
        self.idle = False
        self.rows: weakref.WeakKeyDictionary[Split, Any] = weakref.WeakKeyDictionary()

    def capacity(self) -> int:
        try:
            workers = len(self.client.nthreads())
        except Exception:  # Dask reports a lost scheduler with several unrelated exceptions
            raise TdgError(f"lost the Dask scheduler at {self.scheduler}; the same command resumes") from None
        if not workers and not self.idle:
            say(f"waiting for a worker to join {self.scheduler}")
        self.idle = not workers
        return 2 * max(workers, 1)  # a second job for each worker hides the time of transfer

    def submit(self, job: Job, split: Split) -> Future[Outcome]:
        if split not in self.rows:  # as a task and not scattered, so that they outlive a worker that is killed
            self.rows[split] = self.client.submit(_kept, _Sealed(split.problems), pure=False)
        return self.executor.submit(_perform_sealed, _Sealed(job), self.rows[split])

    def close(self) -> None:
        self.client.close()
        self.settings.__exit__(None, None, None)


class _Sealed:
    """Dask takes a dataclass argument apart and rebuilds it; an ordinary object is passed whole."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (cloudpickle.dumps(self.content),)  # Dask would refer to a plug-in's backbone by name


def _unpickled(content: bytes) -> _Sealed:
    return _Sealed(pickle.loads(content))


def _kept(rows: _Sealed) -> _Sealed:
    return rows


def _perform_sealed(job: _Sealed, rows: _Sealed) -> Outcome:
    return perform(job.content, rows.content)
