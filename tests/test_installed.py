"""A newcomer's walk, with tdgbench installed from a wheel outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHIPPED = ("tdgbench", "methods", "datasets", "results/reference", "examples")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs a command of a new environment that has the wheel, and borrows the libraries of this one."""
    home, source = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("source")
    for name in SHIPPED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    shutil.copytree(ROOT / "examples", home / "examples")
    pip, python = [sys.executable, "-m", "pip", "-q"], home / "env/bin/python"
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", home, source], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    subprocess.run([*pip, "--python", python, "install", "--no-deps", "--no-compile", *home.glob("*.whl")], check=True)
    [site] = home.glob("env/lib/python*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    def run(line):
        environment = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
        result = subprocess.run(line, shell=True, cwd=home, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run.site = site
    return run


@pytest.mark.slow
def test_the_walks_work_from_a_wheel(installed):
    """One test, so that the wheel is built once however the tests are spread."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert installed("tdgbench --version").split() == ["tdgbench", project["version"]]

    lines = re.findall(r"^tdgbench .*", (ROOT / "examples/own_method.py").read_text(), re.MULTILINE)
    brief = ["", " --trials 1 --jobs 1", " --seeds 2 --jobs 1", " --jobs 1"]
    contract, search, table, gate = (installed(line + flags) for line, flags in zip(lines, brief, strict=True))
    assert "contract is kept" in contract
    assert "neighbours" in search
    assert all(word in table for word in ("trend", "neighbours", "CTOT (SDE)", "shipped", "12 trials"))
    assert "gate passes" in gate

    shutil.copy(ROOT / "examples/own_method.py", installed.site / "tdgbench/methods")
    assert "trend" in installed("tdgbench run --methods trend,constant --datasets moons --seeds 1 --jobs 1")

    assert "tdgbench fit" in installed("python examples/own_table.py")
