"""On macOS, a thread that LightGBM starts after torch has loaded crashes the process. Linux can count such threads."""

import os
import pickle
import subprocess
import sys

import pytest

from tdgbench.methods.boosted_trees import BoostedTrees
from tests.toys import TWO_CLASSES, harnessed, rotating_blobs

# LightGBM remembers the one thread of a fit, so the trees are loaded in a process that has fitted none.
PROGRAM = """
import os, pickle, sys
import lightgbm
from tdgbench.methods.boosted_trees import BoostedTrees

state, task = pickle.load(sys.stdin.buffer)
before = len(os.listdir("/proc/self/task"))
loaded = BoostedTrees()
loaded.import_state(state, task)
loaded.export_state()
print(len(os.listdir("/proc/self/task")) - before)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="counts the threads in /proc")
def test_loading_and_saving_trees_starts_no_thread():
    state = harnessed(BoostedTrees, rotating_blobs(), TWO_CLASSES, trees=4).export_state()
    started = subprocess.check_output(
        [sys.executable, "-c", PROGRAM],
        input=pickle.dumps((state, TWO_CLASSES)),
        env=os.environ | {"OMP_NUM_THREADS": "4"},
    )
    assert int(started) == 0
