"""Small generated problems with known answers, and short ways to use a method on them."""

import subprocess
import sys
import time as clock

import numpy as np

from tdgbench import Backbone, Dataset, Domain, Task
from tdgbench.core.fitting import fit_method
from tdgbench.features.plan import fitters_for
from tdgbench.forecasting.splits import split_at

SMALL = Backbone(hidden=(16, 16))
TWO_CLASSES = Task("classification", (2,), (0, 1), SMALL)
ONE_VALUE = Task("regression", (2,), backbone=SMALL)
MANY_CLASSES = Task("classification", (300,), tuple(range(15)), Backbone(hidden=(64,)))


def rotating_blobs(times=range(6), degrees=30, rows=80, noise=0.15, seed=0):
    """Two classes at opposite ends of a line that turns `degrees` in each unit of time."""
    rng = np.random.default_rng(seed)
    domains = []
    for time in times:
        y = np.arange(rows) % 2
        angle = np.radians(degrees * time)
        x = np.outer(2 * y - 1, [np.cos(angle), np.sin(angle)]) + noise * rng.normal(size=(rows, 2))
        domains.append(Domain(x.astype(np.float32), y, float(time)))
    return domains


def rising_line(times=range(6), rate=0.5, rows=80, seed=0):
    """y = x[0] + rate * time."""
    rng = np.random.default_rng(seed)
    inputs = [rng.normal(size=(rows, 2)).astype(np.float32) for _ in times]
    return [Domain(x, x[:, 0] + np.float32(rate * time), float(time)) for x, time in zip(inputs, times, strict=True)]


def embedded_topics(rows=200, seed=0):
    """For `MANY_CLASSES`. Each period has 12 of them: 0 soon vanishes, 13 comes late, and 14 is never seen."""
    rng = np.random.default_rng(seed)
    centres = 0.5 * rng.normal(size=(15, 300))
    labels = [first + np.arange(rows) % 12 for first in (0, 1, 1, 2, 2)]
    return [Domain(np.float32(centres[y] + rng.normal(size=(rows, 300))), y, float(k)) for k, y in enumerate(labels)]


def blobs_dataset(name="blobs", **options):
    return Dataset(name, rotating_blobs(**options), TWO_CLASSES)


def line_dataset(name="line", **options):
    return Dataset(name, rising_line(**options), ONE_VALUE)


def swinging_line(periods, length, rows=150, seed=0):
    """y = x[0] * cos(2 pi time / length), with a little noise."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(periods, rows, 2)).astype(np.float32)
    slopes = np.cos(2 * np.pi * np.arange(periods) / length)
    return [Domain(x, slopes[k] * x[:, 0] + 0.1 * rng.normal(size=rows), float(k)) for k, x in enumerate(inputs)]


def make_split(dataset, origin, targets, encoding="numbers"):
    return split_at(origin, targets, dataset.domains, dataset.raw_task, fitters_for(dataset, encoding))


def harnessed(method, sources, task, seed=0, **settings):
    """Fitted as the harness does it, with the sources' and the rows' times."""
    model = method(method.Config(**settings), seed)
    fit_method(model, sources, task)
    return model


def fitted(method, sources, task, seed=0, **settings):
    model = method(method.Config(**settings), seed)
    model.fit(sources, task)
    return model


def error(model, domain):
    """The share of wrong classes, or the mean absolute error."""
    prediction = model.predict(domain.x, np.full(len(domain.y), domain.time) if model.uses_row_times else domain.time)
    wrong = prediction.argmax(axis=1) != domain.y if prediction.ndim == 2 else np.abs(prediction - domain.y)
    return float(wrong.mean())


def command(*arguments, **options):
    """Run `tdgbench ARGUMENTS` as a user would."""
    words = [sys.executable, "-m", "tdgbench", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=600, **options)


def wait_for(condition):
    """The first true value of `condition()`."""
    deadline = clock.monotonic() + 120
    while not (value := condition()):
        assert clock.monotonic() < deadline, "it never happened"
        clock.sleep(0.05)
    return value
