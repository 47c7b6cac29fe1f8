"""What a worker does: fit one method and predict. The driver keeps the target's labels, and scores the answer."""

import dataclasses
import functools
import importlib.metadata
import platform
import re
import sys
import threading
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.plugins import cause_of
from tdgbench.core.fitting import checked_prediction, fit_method
from tdgbench.core.method import Method
from tdgbench.core.splits import Problem
from tdgbench.core.stages import Arrays, Stages, clocks
from tdgbench.errors import TdgError

LIBRARIES = ("tdgbench", "numpy", "scipy", "torch", "torchsde", "pot", "scikit-learn", "lightgbm")
GRID_SIDE = 120

# Random generators are global to a process, so a worker with several threads must take its jobs in turn.
_ONE_JOB_A_PROCESS = threading.Lock()


@dataclass(frozen=True, eq=False)
class Job:
    method: MethodEntry
    settings: dict[str, Any]
    seed: int
    device: str
    problems: tuple[Problem, ...]  # each gets a model of its own; only an oracle has more than one
    readouts: tuple[dict[str, Any], ...]
    pictures: bool
    stage_folder: Path | None


@dataclass(frozen=True, eq=False)
class Outcome:
    predictions: list[list[np.ndarray]] = field(default_factory=list)  # [read-out][problem]; none after a failure
    arrays: Arrays = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)  # fields of the record


def perform(job: Job) -> Outcome:
    with _ONE_JOB_A_PROCESS:
        try:
            return _perform(job)
        except (Exception, SystemExit) as error:
            return failure(cause_of(error), error)


def failure(reason: str, error: BaseException) -> Outcome:
    return Outcome(details={"reason": reason, "traceback": "".join(traceback.format_exception(error))})


def require_device(device: str, *, here: bool = True) -> None:
    """Refuse an unknown device and, if the work is to be done `here`, one that this machine lacks."""
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise TdgError(f"unknown device {device!r}; choose from cpu, cuda, cuda:N")
    if device == "cpu" or not here:
        return
    import torch

    if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        found = f"finds {torch.cuda.device_count()} CUDA GPUs" if torch.version.cuda else "is built without CUDA"
        raise TdgError(f"device {device!r} is not available: torch {torch.__version__} {found}; use --device cpu")


def _perform(job: Job) -> Outcome:
    require_device(job.device)
    methods = [job.method.create(job.settings, job.seed, job.device) for _ in job.problems]
    stages = Stages(job.stage_folder, job.method.code)
    _finish_importing_torch()

    start = clocks()
    readouts = job.readouts or ({},)
    predictions: list[list[np.ndarray]] = [[] for _ in readouts]
    for method, problem in zip(methods, job.problems, strict=True):
        method.stages = stages
        fit_method(method, problem.sources, problem.task)
        for readout, answers in zip(readouts, predictions, strict=True):
            method.config = dataclasses.replace(method.config, **readout)
            answers.append(checked_prediction(method, problem.target_x, problem.target_time, problem.task))
    seconds, cpu_seconds = (clocks() - start + stages.saved).round(4).tolist()

    details = {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "stage_seconds": {stage: round(cost, 4) for stage, cost in stages.cpu_seconds.items()},
        "libraries": _library_versions(),
    }
    return Outcome(predictions, _pictures(methods[0], job.problems[0]) if job.pictures else {}, details)


def _finish_importing_torch() -> None:
    """The first optimiser of a process imports torch's compiler, which takes seconds that are not the run's."""
    if "torch" in sys.modules:
        importlib.import_module("torch._dynamo")


def _pictures(method: Method, problem: Problem) -> Arrays:
    """The method's own arrays and, for classes in a plane, its probabilities on a grid at three domains' times."""
    arrays = dict(method.figure_arrays(problem.sources, problem.target_time))
    if problem.task.is_classification and problem.task.input_shape == (2,):
        times = [*(domain.time for domain in problem.sources), problem.target_time]
        points = np.concatenate([domain.x for domain in problem.sources])
        low, high = points.min(axis=0), points.max(axis=0)
        axes = np.linspace(low - 0.1 * (high - low), high + 0.1 * (high - low), GRID_SIDE).T  # (2, side)
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2).astype(np.float32)
        shown = np.unique([1, len(times) // 2, len(times) - 1])
        fields = np.stack([checked_prediction(method, grid, times[index], problem.task) for index in shown])
        probabilities = fields.reshape(len(shown), GRID_SIDE, GRID_SIDE, -1).astype(np.float16)
        arrays |= {"grid_axes": axes, "grid_domains": shown, "grid_probabilities": probabilities}
    return arrays


@functools.cache
def _library_versions() -> dict[str, str]:
    installed = {found.name.lower(): found.version for found in importlib.metadata.distributions()}
    return {"python": platform.python_version()} | {name: installed[name] for name in LIBRARIES if name in installed}
