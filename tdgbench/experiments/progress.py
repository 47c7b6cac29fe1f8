"""Showing how far a batch of runs has come."""

import os
import time
from typing import Self

from rich import progress

from tdgbench.console import console, say, warn
from tdgbench.experiments.plan import Run
from tdgbench.store.records import Record


class RunProgress:
    """A bar with the time remaining on a terminal; in a log, a line for each run."""

    def __init__(self, title: str, total: int, scores_shown: bool = True, *, animated: bool = True) -> None:
        """Without `animated` there are always lines, which leave the terminal to a debugger."""
        self.scores_shown = scores_shown
        self.bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[remaining]}"),
            console=console,
            disable=not (animated and (console.is_terminal or console.is_jupyter)),
        )
        self.task = self.bar.add_task(title, total=total, remaining="")
        self.total, self.done, self.start = total, 0, time.monotonic()

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def count(self, run: Run, record: Record) -> None:
        self.done += 1
        minutes, seconds = divmod(round((time.monotonic() - self.start) * (self.total / self.done - 1)), 60)
        remaining = f"about {minutes}:{seconds:02} remaining"
        self.bar.update(self.task, advance=1, remaining=remaining)
        if not record.ok:
            warn(f"{run} failed: {record.reason}")
            if os.environ.get("TDGBENCH_TRACEBACK"):
                say(record.traceback)
        elif self.bar.disable:
            score = record.scores.get(run.metric.name)
            outcome = "done" if score is None or not self.scores_shown else f"{score:.4g}"
            say(f"[{self.done}/{self.total}] {run}: {outcome} in {record.seconds:.1f} s; {remaining}")
