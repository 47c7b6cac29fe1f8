"""A cache for the stages of a fit that several runs share."""

import contextlib
import io
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tdgbench.core.curves import Logged, log_again, recording
from tdgbench.core.seeding import derived_seed, seed_everything
from tdgbench.disk import write_atomically
from tdgbench.hashing import digest

Arrays = dict[str, np.ndarray]
_COST = "__cost__"
_CURVE = "__curve__"  # A stage's curves are stored with its arrays, under their names after this prefix.


def clocks() -> np.ndarray:
    """Wall-clock and processor seconds."""
    return np.array([time.perf_counter(), time.process_time()])


class Stages:
    """The stages of one run, and what they cost. Without a folder, nothing is stored."""

    def __init__(self, folder: Path | None = None, code: str = "") -> None:
        self.folder = folder
        self.code = code
        self.cpu_seconds: dict[str, float] = {}
        self.saved = np.zeros(2)  # the `clocks` that cache hits spared this run

    def result(self, stage: str, inputs: object, compute: Callable[[], Arrays], seed: int, device: str) -> Arrays:
        path = self.folder and self.folder / f"{digest(self.code, stage, inputs, seed, device)}.npz"
        arrays = read_arrays(path) if path else None
        if arrays is None:
            start = clocks()
            seed_everything(derived_seed(seed, stage))
            logged: Logged = {}
            with recording(logged):
                arrays = dict(compute())
            arrays |= {_CURVE + name: np.asarray(values) for name, values in logged.items()}
            arrays[_COST] = clocks() - start
            if path:
                write_arrays(path, arrays)
        else:
            self.saved += arrays[_COST]
        self.cpu_seconds[stage] = self.cpu_seconds.get(stage, 0.0) + float(arrays.pop(_COST)[1])
        curves = [name for name in arrays if name.startswith(_CURVE)]
        log_again({name.removeprefix(_CURVE): arrays.pop(name).tolist() for name in curves})
        # Later draws must not depend on whether the stage ran.
        seed_everything(derived_seed(seed, f"after {stage}"))
        return arrays


def read_arrays(path: Path) -> Arrays | None:
    try:
        with np.load(io.BytesIO(path.read_bytes())) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None


def write_arrays(path: Path, arrays: Arrays) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    with contextlib.suppress(OSError):  # a full or read-only cache costs time, not the run
        write_atomically(path, buffer.getvalue())
