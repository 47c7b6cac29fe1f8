"""How a benchmark is sized and measured.

`make bench` sets FULL_BENCHMARKS=1: each case then has its full size, and must keep its limits of time and memory.
Otherwise the same code runs among the ordinary tests, on tiny inputs and with no such limit, which shows that it
still works.
"""

import multiprocessing
import os
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

FULL = os.environ.get("FULL_BENCHMARKS") == "1"

Size = TypeVar("Size")


@dataclass(frozen=True)
class Cost:
    result: Any  # what the measured function returned
    seconds: float  # of processor time, with that of the workers that have ended
    gigabytes: float  # the peak memory of the process
    worker_gigabytes: float  # the peak memory of its largest worker


def sized(full: Size, tiny: Size) -> Size:
    """Return the first value under `make bench`, and the second among the ordinary tests."""
    return full if FULL else tiny


def seconds_of(function: Callable[[], Any], rounds: int = 1) -> float:
    """Return the median processor time of several calls in this process. An ordinary test makes one call."""
    return statistics.median(_cost_here(function).seconds for _ in range(sized(rounds, 1)))


def cost_of(function: Callable[..., Any], *arguments: Any) -> Cost:
    """Return the cost of one call of a module's function, in a fresh process so that the peak memory is its own.

    An ordinary test makes the call in this process, which spares it the imports.
    """
    if not FULL:
        return _cost_here(function, *arguments)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(_cost_here, function, *arguments).result()


def _cost_here(function: Callable[..., Any], *arguments: Any) -> Cost:
    start = _processor_seconds()
    result = function(*arguments)
    seconds = _processor_seconds() - start
    return Cost(result, seconds, _peak_gigabytes(), _gigabytes(resource.RUSAGE_CHILDREN))


def _processor_seconds() -> float:
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + workers.ru_utime + workers.ru_stime


def _peak_gigabytes() -> float:
    if sys.platform != "linux":
        return _gigabytes(resource.RUSAGE_SELF)
    # On Linux, getrusage would count the memory of the process that started this one.
    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return int(kibibytes) * 1024 / 1e9


def _gigabytes(who: int) -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(who).ru_maxrss * unit / 1e9
