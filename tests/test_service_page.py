"""The commands of docs/how-to/service.md, as they stand there."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tdgbench.catalog.registry import Registry

PAGE = (Path(__file__).parents[1] / "docs/how-to/service.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_panel_goes_through_two_months(tmp_path):
    if not Registry().datasets["txhousing"].is_present:
        pytest.skip("the files of txhousing are not in TDGBENCH_DATA")
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    [method] = re.findall(r"--method (\S+)", script)
    assert f"Use {method}." in done.stdout
    [shown] = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)
    assert all(" ".join(part.split()) in " ".join(done.stdout.split()) for part in shown.split("\n\n"))
    forecast, actual = pd.read_csv(tmp_path / "forecast.csv"), pd.read_csv(tmp_path / "all.csv")
    assert set(forecast.period) == {"2014-08"} and len(forecast) == 46
    assert forecast.prediction.sum() == pytest.approx(actual.query("year == 2014 and month == 8").sales.sum(), rel=0.1)
    assert (tmp_path / "backtest/report.html").exists() and (tmp_path / "july/evaluation.html").exists()
