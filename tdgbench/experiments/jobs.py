"""What a worker does: fit one method and predict. The driver keeps the tested labels, and scores the answers."""

import dataclasses
import functools
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.plugins import cause_of
from tdgbench.core.data import Domain, Task
from tdgbench.core.fitting import checked_prediction, require_device, rows_at
from tdgbench.core.method import Method
from tdgbench.core.seeding import TURN
from tdgbench.core.stages import Arrays, Stages, clocks
from tdgbench.experiments.kept_fits import fitted
from tdgbench.experiments.machine import library_versions, processor
from tdgbench.forecasting.splits import Problem

GRID_SIDE = 120


@dataclass(frozen=True, eq=False)
class Job:
    """One fit, less its rows, which many jobs share."""

    method: MethodEntry
    settings: dict[str, Any]
    seed: int
    device: str
    metric: str
    targets: tuple[int, ...]
    readouts: tuple[dict[str, Any], ...]
    pictures: bool
    stage_folder: Path | None
    backbone_code: str
    fit_folder: Path | None = None


@dataclass(frozen=True, eq=False)
class Answer:
    """For one tested period. Its time is that of the whole fit and its own predictions."""

    predictions: list[tuple[np.ndarray, ...]]  # [read-out][problem]
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True, eq=False)
class Outcome:
    answers: dict[int, Answer] = field(default_factory=dict)  # by target; none after a failure
    arrays: Arrays = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)  # fields of the record
    in_doubt: bool = False  # its worker died, perhaps of another job
    reused: bool = False  # the fit was kept from before


def perform(job: Job, problems: Sequence[Problem]) -> Outcome:
    """Each problem gets a model of its own; only an oracle has more than one."""
    with TURN:
        try:
            return _perform(job, [dataclasses.replace(p, task=p.task.for_metric(job.metric)) for p in problems])
        except (Exception, SystemExit) as error:
            return failure(cause_of(error), error)


def failure(reason: str, error: BaseException) -> Outcome:
    return Outcome(details={"reason": reason, "traceback": "".join(traceback.format_exception(error))})


def _perform(job: Job, problems: Sequence[Problem]) -> Outcome:
    require_device(job.device)
    new, fits = functools.partial(job.method.create, job.settings, job.seed, job.device), []
    new()  # importing it is no part of its time
    stages = Stages(job.stage_folder, job.method.code + job.backbone_code)

    def learn(sources: Sequence[Domain], task: Task) -> Callable[[Domain], list[np.ndarray]]:
        fits.append(fitted(new, stages, sources, task, job.fit_folder))
        return functools.partial(_read_out, fits[-1][0], job.readouts or ({},), task)

    start = clocks()
    forecasts = [problem.forecasts(learn, job.targets) for problem in problems]
    fitting, answers = clocks() - start, {}
    for target in job.targets:
        start = clocks()
        predictions = list(zip(*(next(own)[1] for own in forecasts), strict=True))
        answers[target] = Answer(predictions, *(fitting + stages.saved + clocks() - start).round(4).tolist())

    details = {
        "stage_seconds": {stage: round(cost, 4) for stage, cost in stages.cpu_seconds.items()},
        "libraries": library_versions(),
        "processor": processor(),
    }
    method, reused = fits[0]
    return Outcome(
        answers, _pictures(method, problems[0], job.targets[0]) if job.pictures else {}, details, reused=reused
    )


def _read_out(method: Method, readouts: Sequence[dict[str, Any]], task: Task, rows: Domain) -> list[np.ndarray]:
    predictions = []
    for readout in readouts:
        method.config = dataclasses.replace(method.config, **readout)
        predictions.append(checked_prediction(method, rows, task))
    return predictions


def _pictures(method: Method, problem: Problem, target: int) -> Arrays:
    """The method's own arrays and, for classes in a plane, its probabilities on a grid at three domains' times."""
    times = [*(domain.time for domain in problem.sources), problem.tested[target].time]
    arrays = dict(method.figure_arrays(problem.sources, times[-1]))
    if problem.task.is_classification and problem.task.input_shape == (2,):
        points = np.concatenate([domain.x for domain in problem.sources])
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        axes = np.linspace(low - 0.1 * (high - low), high + 0.1 * (high - low), GRID_SIDE).T  # (2, side)
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2).astype(np.float32)
        shown = np.unique([1, len(times) // 2, len(times) - 1])
        fields = np.stack([checked_prediction(method, rows_at(grid, times[index]), problem.task) for index in shown])
        probabilities = fields.reshape(len(shown), GRID_SIDE, GRID_SIDE, -1).astype(np.float16)
        arrays |= {"grid_axes": axes, "grid_domains": shown, "grid_probabilities": probabilities}
    return arrays
