"""Pools of workers: processes on this machine, or a Dask cluster."""

import logging
import os
import signal
import threading
import time
from concurrent.futures import Future
from typing import Protocol

import loky

from tdgbench.console import say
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

    def submit(self, job: Job) -> Future[Outcome]: ...

    def close(self) -> None:
        """Abandon the jobs in flight."""


class LocalPool:
    """One executor for each worker, because a killed process breaks its executor and all jobs in it."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.slots: list[tuple[loky.ProcessPoolExecutor, Future[Outcome]]] = []

    def capacity(self) -> int:
        return self.jobs

    def submit(self, job: Job) -> Future[Outcome]:
        executor = self._idle_executor() or _new_executor()
        try:
            future = executor.submit(perform, job)
        except loky.BrokenProcessPool:
            executor.shutdown(kill_workers=True)
            executor = _new_executor()
            future = executor.submit(perform, job)
        self.slots.append((executor, future))
        return future

    def close(self) -> None:
        for executor, _ in self.slots:
            executor.shutdown(kill_workers=True)

    def _idle_executor(self) -> loky.ProcessPoolExecutor | None:
        for slot in self.slots:
            if slot[1].done():
                self.slots.remove(slot)
                return slot[0]
        return None


def _new_executor() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=_ENVIRONMENT)


def _start_worker(driver: int) -> None:
    """Leave Ctrl-C to the driver, keep a method's prints off standard output, and end when the driver does."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    if os.getppid() == driver:
        threading.Thread(target=watch, daemon=True).start()


class DaskPool:
    """Each job carries its rows and any plug-in's text, so the workers need tdgbench but no shared disk."""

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

    def capacity(self) -> int:
        try:
            workers = len(self.client.nthreads())
        except Exception:  # Dask reports a lost scheduler with several unrelated exceptions
            raise TdgError(f"lost the Dask scheduler at {self.scheduler}; the same command resumes") from None
        if not workers and not self.idle:
            say(f"waiting for a worker to join {self.scheduler}")
        self.idle = not workers
        return 2 * max(workers, 1)  # a second job for each worker hides the time of transfer

    def submit(self, job: Job) -> Future[Outcome]:
        return self.executor.submit(_perform_sealed, _Sealed(job))

    def close(self) -> None:
        self.client.close()
        self.settings.__exit__(None, None, None)


class _Sealed:
    """Dask takes a dataclass argument apart and rebuilds it; an ordinary object is passed whole."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _perform_sealed(sealed: _Sealed) -> Outcome:
    return perform(sealed.job)
