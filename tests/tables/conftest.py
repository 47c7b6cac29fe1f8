from concurrent.futures import Future

import pytest

from tdgbench.experiments import runner
from tdgbench.experiments.jobs import perform
from tdgbench.reports import drawing


class InlinePool:
    def __init__(self, jobs):
        pass

    def capacity(self):
        return 1

    def submit(self, job, split):
        future = Future()
        future.set_result(perform(job, split.problems))
        return future

    def close(self):
        pass


@pytest.fixture
def quick(monkeypatch):
    """Backtests with no worker process and no drawing, which are most of a small one's cost."""
    monkeypatch.setattr(runner, "LocalPool", InlinePool)
    monkeypatch.setattr(drawing, "draw", lambda figure: {"png": b""})
