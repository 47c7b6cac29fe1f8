"""Methods for the harness's tests. They need no torch, so a worker starts quickly."""

import os
import signal
import time as clock
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import tdgbench
from tdgbench import choice, linear_range, setting


@dataclass(frozen=True)
class Config:
    shift: float = setting(0.0, "added to the prediction", linear_range(0, 1))
    boost: float = setting(0.0, "added too", choice(0.0, 0.1, 0.2), refit=False)
    fault: str = setting("", "what goes wrong with seed 1")
    log: str = setting("", "a folder in which each fit leaves a file")


class Shifted(tdgbench.Method):
    """x[0] plus the last source's level, with a little noise from the global generator."""

    name = "shifted"
    tasks = ("regression",)
    Config = Config

    def fit(self, sources, task):
        if self.config.log:
            (Path(self.config.log) / f"{self.seed}-{os.getpid()}-{clock.time_ns()}").touch()
        self.line = np.polyfit(sources[-1].x[:, 0], sources[-1].y, 1) + np.array([0, 0.01 * np.random.randn()])
        if self.seed == 1:
            self.go_wrong(self.config.fault)

    def go_wrong(self, fault):
        if fault == "raise":
            raise ValueError("on purpose")
        if fault == "nan":
            self.line[0] = np.nan
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "hang in C":
            sum(range(10**12))  # never lets another thread run
        if fault == "hang once" and len(list(Path(self.config.log).glob("1-*"))) == 1:
            clock.sleep(300)

    def predict(self, x, time):
        return np.polyval(self.line, x[:, 0]) + self.config.shift + self.config.boost
