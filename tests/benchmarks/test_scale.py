"""`ctot-sde` with its defaults on generated tables of ONP's width, through `tdgbench.run` in a fresh process."""

import json
import resource
import subprocess
import sys
import time

import numpy as np
import pytest

import tdgbench

CASES = {
    "40,000 rows (as ONP), 6 domains": (40_000, 6, 2),
    "400,000 rows, 6 domains": (400_000, 6, 2),
    "100,000 rows, 50 domains": (100_000, 50, 2),
    "1,000,000 rows, 50 domains": (1_000_000, 50, 2),
    "100,000 rows, 200 domains": (100_000, 200, 2),
    "100,000 rows, 10 domains, 100 classes": (100_000, 10, 100),
}


def measure(rows, domains, classes, out):
    rng = np.random.default_rng(0)
    centres, speeds = 0.7 * rng.standard_normal((2, classes, 58), np.float32)
    periods = []
    for index, y in enumerate(rng.integers(classes, size=(domains, rows // domains))):
        x = rng.standard_normal((len(y), 58), np.float32) + (centres + speeds * index / domains)[y]
        periods.append(tdgbench.Domain(x, y, float(index)))
    task = tdgbench.Task("classification", (58,), tuple(range(classes)), tdgbench.Backbone((200, 200)))
    start = time.perf_counter()
    [record] = tdgbench.run("ctot-sde", tdgbench.Dataset("big", periods, task), seeds=1, jobs=1, out=out).records
    unit = 1e9 if sys.platform == "darwin" else 1e6
    return {
        "seconds": record.seconds,
        "all seconds": time.perf_counter() - start,
        "error": record.value,
        "driver GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit,
        "worker GB": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / unit,
    }


@pytest.mark.parametrize("case", CASES)
def test_big_data(benchmark, figures, tmp_path, case):
    words = [sys.executable, __file__, case, tmp_path]
    figures[case] = json.loads(benchmark.pedantic(subprocess.check_output, (words,)))
    assert figures[case]["error"] is not None
    assert figures[case]["driver GB"] + figures[case]["worker GB"] < 4


if __name__ == "__main__":
    print(json.dumps(measure(*CASES[sys.argv[1]], sys.argv[2])))
