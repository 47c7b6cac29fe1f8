"""Redraw the report of each suite in results/reference: python scripts/redraw.py [FLAGS OF tdgbench report]."""

import subprocess
import sys
from pathlib import Path

from tdgbench.suites import BLEND_ABLATIONS, GATE, all_suites

REFERENCE = Path(__file__).resolve().parents[1] / "results" / "reference"

if __name__ == "__main__":
    shipped = [suite for suite in all_suites().values() if (REFERENCE / suite.folder / "records").is_dir()]
    folders = {suite.folder for suite in shipped} - {GATE.folder}
    for folder in sorted(folders, reverse=True):  # A report also writes in its sub-folders, so these come first.
        baseline = ["--baseline", BLEND_ABLATIONS.baseline] if folder == BLEND_ABLATIONS.folder else []
        command = [sys.executable, "-m", "tdgbench", "report", str(REFERENCE / folder), *baseline, *sys.argv[1:]]
        subprocess.run(command, check=True)
