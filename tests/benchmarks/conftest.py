"""Collects the benchmarks' figures, and prints the ratios that docs/performance.md quotes."""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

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
    for topic in ("engine", "advice", "blend"):
        if rows := FIGURES[topic].items():
            terminalreporter.write_line("\n" + tabulate(rows, [topic, "figure"], floatfmt=".3g", tablefmt="github"))


@pytest.fixture
def side_by_side(tmp_path):
    """Gives a command's processor seconds with the first release and now. Both run at once, to meet one machine."""
    root = Path(__file__).parents[2]
    archive = subprocess.run(["git", "archive", "41af28b"], cwd=root, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    pip = [sys.executable, "-m", "pip", "-q", "install", "--target", tmp_path / "site-packages"]
    subprocess.run([*pip, "--no-deps", "--no-build-isolation", tmp_path], check=True)
    subprocess.run([*pip, "--constraint", tmp_path / "constraints.txt", "clevercsv"], check=True)  # it alone needs this
    (tmp_path / "empty").mkdir()

    def both(arguments):
        children = {}
        for name, path in {"release": tmp_path / "site-packages", "now": root}.items():
            words = [sys.executable, "-m", "tdgbench", *arguments, "--out", tmp_path / name]
            environment = os.environ | {"PYTHONPATH": str(path), "TDGBENCH_CACHE": str(tmp_path / f"{name}-cache")}
            children[name] = subprocess.Popen(words, cwd=tmp_path / "empty", env=environment)
        ends = {name: os.wait4(child.pid, 0) for name, child in children.items()}
        assert [status for _, status, _ in ends.values()] == [0, 0]
        assert not (tmp_path / "release" / "names.json").exists()  # it really was the release
        return {name: usage.ru_utime + usage.ru_stime for name, (_, _, usage) in ends.items()}

    return both
