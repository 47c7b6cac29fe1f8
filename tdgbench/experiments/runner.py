"""Carrying out planned runs: reuse finished records, spread the rest over the workers, store each as it ends."""

import dataclasses
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Self

import loky
import numpy as np

from tdgbench.catalog.inventory import unavailable
from tdgbench.catalog.plugins import blaming
from tdgbench.catalog.recipes import Recipe
from tdgbench.console import say, warn
from tdgbench.errors import DataUnavailable, TdgError
from tdgbench.experiments.folds import Fold, make_fold, source_count
from tdgbench.experiments.jobs import Job, Outcome, failure, require_device
from tdgbench.experiments.plan import Run
from tdgbench.experiments.progress import RunProgress
from tdgbench.experiments.records import DamagedRecord, Record, read_record, write_record
from tdgbench.experiments.workers import DaskPool, LocalPool, Pool


class Runner:
    """A context manager whose workers start when first needed and serve every call of `complete`.

    Stages are cached below `out`, unless that is None or the workers are on a cluster.
    """

    def __init__(
        self, out: Path | None, jobs: int | None = None, device: str = "cpu", scheduler: str | None = None
    ) -> None:
        if jobs is not None and jobs < 1:
            raise TdgError(f"the number of jobs must be at least 1, not {jobs}")
        require_device(device, here=not scheduler)
        self.jobs = jobs or loky.cpu_count()
        self.device = device
        self.scheduler = scheduler
        self.stage_folder = out.resolve() / ".cache" / "stages" if out and not scheduler else None
        self._pool: Pool | None = None
        self._missing: dict[str, str] = {}
        self._folds: dict[tuple[Recipe, int, int, bool], Fold] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.close()

    def complete(self, runs: Sequence[Run], *, require_data: bool = True, title: str = "runs") -> list[Record]:
        """The record of each run, in the order given. Without `require_data`, missing data means a skipped run."""
        records = {run: record for run in runs if (record := self._finished(run) or self._inapplicable(run))}
        waiting = [run for run in runs if run not in records]
        self._look_for_data(waiting, require_data)
        records |= {run: self._without_data(run) for run in waiting if run.dataset.name in self._missing}
        if pending := [run for run in waiting if run not in records]:
            say(f"{title}: {len(pending)} to do, {len(records)} finished or skipped")
            with RunProgress(title, len(pending)) as bar:
                for run, record in self._perform(pending):
                    records[run] = record
                    bar.count(run, record)
        return [records[run] for run in runs]

    def _finished(self, run: Run) -> Record | None:
        try:
            stored = self._stored(run)
        except DamagedRecord as error:
            warn(f"{error}; running it again")
            return None
        if not (stored and stored.ok and stored.key == run.key(self.device)):
            return None
        current = dataclasses.replace(stored, **run.description())
        return stored if current == stored else write_record(run.folder, current)

    def _stored(self, run: Run) -> Record | None:
        path = run.record(self.device, "ok").path(run.folder)
        return read_record(path) if path.exists() else None

    def _inapplicable(self, run: Run) -> Record | None:
        reason = run.method.obstacle(run.dataset.task, source_count(run.target, run.horizon))
        return write_record(run.folder, run.record(self.device, "skipped", reason=reason)) if reason else None

    def _look_for_data(self, runs: Sequence[Run], required: bool) -> None:
        recipes = {run.dataset.name: run.dataset for run in runs}
        news = unavailable([recipe for name, recipe in recipes.items() if name not in self._missing])
        self._missing |= news
        if required and (reasons := [self._missing[name] for name in recipes if name in self._missing]):
            raise DataUnavailable("\n".join(reasons))
        for reason in news.values():
            warn(reason)

    def _without_data(self, run: Run) -> Record:
        """A skip does not take the place of an earlier result, even of one that is out of date."""
        record = run.record(self.device, "skipped", reason="its data is not on this machine", data_missing=True)
        return record if record.path(run.folder).exists() else write_record(run.folder, record)

    def _perform(self, runs: Sequence[Run]) -> Iterator[tuple[Run, Record]]:
        for folder in {run.folder for run in runs}:
            (folder / "records").mkdir(parents=True, exist_ok=True)  # fail before the training, not after it
        self._pool = pool = self._pool or (DaskPool(self.scheduler) if self.scheduler else LocalPool(self.jobs))
        queue = deque(runs)
        in_flight: dict[Future[Outcome], tuple[Run, Fold]] = {}
        while queue or in_flight:
            for _ in range(min(len(queue), pool.capacity() - len(in_flight))):
                run = queue.popleft()
                fold = self._fold(run)
                in_flight[pool.submit(self._job(run, fold))] = run, fold
            for future in wait(in_flight, timeout=1, return_when=FIRST_COMPLETED).done:
                run, fold = in_flight.pop(future)
                yield run, self._store(run, fold, _outcome_of(future))

    def _fold(self, run: Run) -> Fold:
        """Plans go through one fold after another, so only the latest is kept."""
        which = (run.dataset, run.target, run.horizon, run.oracle)
        if which not in self._folds:
            with blaming(f"data set {run.dataset.name!r}"):
                self._folds = {which: make_fold(run.dataset.load(), run.target, horizon=run.horizon, oracle=run.oracle)}
        return self._folds[which]

    def _job(self, run: Run, fold: Fold) -> Job:
        return Job(
            run.method,
            run.settings,
            run.seed,
            self.device,
            tuple(split.problem for split in fold.splits),
            run.readouts,
            run.pictures,
            self.stage_folder,
        )

    def _store(self, run: Run, fold: Fold, outcome: Outcome) -> Record:
        split = fold.splits[0]
        details = outcome.details | {"target_time": split.problem.target_time, "data_checksum": fold.checksum}
        if not outcome.predictions:
            return write_record(run.folder, run.record(self.device, "failed", **details))
        losses = [fold.losses(predictions) for predictions in outcome.predictions]
        best = int(np.argmin([loss.mean() for loss in losses]))
        details |= {"value": float(losses[best].mean()), "chosen_readout": run.readouts[best] if run.readouts else {}}
        arrays = outcome.arrays | {"losses": losses[best].astype(np.float32)}
        if "grid_domains" in arrays:
            for index, (x, y) in enumerate(split.labelled_rows()):
                arrays |= {f"x{index}": x, f"y{index}": y}
        return write_record(run.folder, run.record(self.device, "ok", **details), arrays)


def _outcome_of(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Exception as error:  # `perform` catches a method's own errors, so this is the worker's end
        signal = re.search(r"SIG[A-Z]+", str(error))
        how = signal[0] if signal else type(error).__name__
        return failure(f"the worker process died ({how}): it crashed, was killed or ran out of memory", error)
