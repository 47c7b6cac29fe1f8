"""The code and commands of docs/tutorials/own-table.md, as they stand there."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

PAGE = (Path(__file__).parents[1] / "docs/tutorials/own-table.md").read_text(encoding="utf-8")
PINNED = (Path(__file__).parents[1] / "constraints.txt").read_text(encoding="utf-8").split()
# Another LightGBM grows other trees. The advice then has the page's method and headings, but not its figures.
HAS_SAME_TREES = f"lightgbm=={version('lightgbm')}" in PINNED


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.slow
def test_the_tutorial_prints_and_predicts_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("python")), made := {})
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", "".join(blocks("sh"))], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    printed = " ".join((done.stderr + done.stdout).split())
    for part in "\n".join(blocks("text")).split("\n\n"):
        expected = part if HAS_SAME_TREES else part.partition(":")[0]
        assert " ".join(expected.split()) in printed
    assert Path("backtest/report.html").exists()

    predictions = pd.read_csv("predictions.csv")
    shown = predictions.head(2).round(1).to_numpy() if HAS_SAME_TREES else []
    for row in [predictions.columns, *shown]:
        assert f"| {' | '.join(map(str, row))} |" in PAGE
    actual = made["table"].minutes.tail(len(predictions)).reset_index(drop=True)
    assert actual.between(predictions.lower, predictions.upper).mean() > 0.8
