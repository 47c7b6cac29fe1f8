"""The code and commands of docs/tutorials/own-method.md, as they stand there."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs/tutorials/own-method.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.slow
def test_a_first_method_gets_its_row_beside_the_shipped_ones(tmp_path):
    [plugin] = blocks("python")
    (tmp_path / "mine.py").write_text(plugin, encoding="utf-8")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LOKY_MAX_CPU_COUNT": "1",  # starting a worker costs more than all these fits
    }
    for script, shown in zip(blocks("sh"), blocks("text"), strict=True):
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        for line in shown.splitlines():
            assert re.search(r" .*".join(map(re.escape, line.split())), done.stdout), done.stdout
