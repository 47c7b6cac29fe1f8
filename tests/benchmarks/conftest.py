"""Collects the benchmarks' figures, and prints the ratios that docs/reference/performance.md quotes."""

from collections import defaultdict

import pytest
from tabulate import tabulate

from tdgbench.core.seeding import one_thread
from tests.benchmarks.release import RELEASES

FIGURES = defaultdict(dict)  # by data set or case


@pytest.fixture
def figures():
    with one_thread():
        yield FIGURES


def step_row(name, f):
    rate = f["operations"] / f["step"]
    share = rate / FIGURES["machine"]["rate"]
    return name, 1e3 * f["release step"], 1e3 * f["step"], f["release step"] / f["step"], rate / 1e9, 100 * share


def fit_row(name, f):
    release = RELEASES[name]
    pretraining = release.pretrain_steps * f["release pretraining step"]
    baseline = pretraining + release.steps * f["release step"]
    our_solver = pretraining + release.steps * f["step"]
    our_steps = release.pretrain_steps * f["pretraining step"] + release.steps * f["default step"]
    return (
        name,
        baseline,
        f["fit"],
        baseline / f["fit"],
        baseline / our_solver,
        our_solver / our_steps,
        our_steps / f["fit"],
    )


def scale_row(name, f):
    return name, f["seconds"], f["all seconds"], f["worker GB"], f["driver GB"], f["error"]


TABLES = [
    (step_row, ["dynamics step", "baseline ms", "ours ms", "ratio", "GFLOP/s", "% of product rate"]),
    (fit_row, ["whole fit", "baseline s", "ours s", "ratio", "by solver", "by smaller steps", "by fewer steps"]),
    (scale_row, ["big data", "fit, predict s", "whole run s", "worker GB", "driver GB", "error %"]),
]


def pytest_terminal_summary(terminalreporter):
    if FIGURES["machine"]:
        terminalreporter.write_line(f"\nmatrix-product rate: {FIGURES['machine']['rate'] / 1e9:.0f} GFLOP/s")
    for row, headers in TABLES:
        rows = []
        for name, measured in FIGURES.items():
            try:
                rows.append(row(name, measured))
            except KeyError:  # not this table's, or deselected
                continue
        if rows:
            terminalreporter.write_line("\n" + tabulate(rows, headers, floatfmt=".3g", tablefmt="github"))
    for topic in ("engine", "advice", "blend", "history", "text", "service"):
        if rows := FIGURES[topic].items():
            terminalreporter.write_line("\n" + tabulate(rows, [topic, "figure"], floatfmt=".3g", tablefmt="github"))
