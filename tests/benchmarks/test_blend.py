"""`blend` on one core, on a generated table of 17 numbers and 3 categorical columns, in a fresh process."""

import json
import resource
import subprocess
import sys
import time

import numpy as np
import pytest

import tdgbench
from tdgbench.core.fitting import fit_method
from tdgbench.methods.blend import Blend
from tests.toys import make_split

PERIODS = 12


def measure(rows):
    rng, periods = np.random.default_rng(0), []
    effects = rng.normal(size=200)
    for index in range(PERIODS + 1):
        x = rng.standard_normal((rows // PERIODS, 20), np.float32)
        x[:, :3] = rng.integers([5, 30, 200], size=(len(x), 3))
        y = effects[x[:, 2].astype(int)] + x[:, 3] * (1 + 0.1 * index) + x[:, 4] * x[:, 5] + rng.normal(size=len(x))
        periods.append(tdgbench.Domain(x, y, float(index)))
    data = tdgbench.Dataset("big", periods, tdgbench.Task("regression", (20,)), categorical=(0, 1, 2))
    start, split = time.process_time(), make_split(data, PERIODS - 1, [PERIODS], "native")
    [problem] = split.problems
    fit_method(model := Blend(), problem.sources, problem.task)
    predicted = split.restored([model.predict(problem.tested[PERIODS].x, np.full(rows // PERIODS, PERIODS))])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return {"seconds": time.process_time() - start, "GB": peak, "MAE": np.abs(predicted - y).mean()}


@pytest.mark.parametrize(("rows", "seconds"), [(30_000, 15), (1_000_000, 300)])
def test_blend_is_quick_and_small(benchmark, figures, rows, seconds):
    cost = json.loads(benchmark.pedantic(subprocess.check_output, ([sys.executable, __file__, str(rows)],)))
    figures["blend"] |= {f"{rows:,} rows: {name}": value for name, value in cost.items()}
    assert cost["seconds"] < seconds and cost["GB"] < 4, cost


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
