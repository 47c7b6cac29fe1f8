"""`blend` on one core, on a generated table of 17 numbers and 3 categorical columns."""

import numpy as np
import pytest

import tdgbench
from tdgbench.core.fitting import checked_prediction, fit_method
from tdgbench.methods.blend import Blend
from tests.benchmarks.measuring import FULL, cost_of, sized
from tests.toys import make_split

PERIODS = sized(12, 4)


def drifting_table(rows):
    """The noise alone gives a mean absolute error of 0.8, and a constant has about 1.9."""
    rng = np.random.default_rng(0)
    effects = rng.normal(size=200)
    periods = []
    for index in range(PERIODS + 1):
        x = rng.standard_normal((rows // PERIODS, 20), np.float32)
        x[:, :3] = rng.integers([5, 30, 200], size=(len(x), 3))
        y = effects[x[:, 2].astype(int)] + x[:, 3] * (1 + 0.1 * index) + x[:, 4] * x[:, 5] + rng.normal(size=len(x))
        periods.append(tdgbench.Domain(x, y, float(index)))
    return tdgbench.Dataset("big", periods, tdgbench.Task("regression", (20,)), categorical=(0, 1, 2))


def share_of_a_constants_error(rows):
    data = drifting_table(rows)
    split = make_split(data, PERIODS - 1, [PERIODS], "native")
    [problem] = split.problems
    model = Blend()
    fit_method(model, problem.sources, problem.task)
    predicted = split.restored(PERIODS, [checked_prediction(model, problem.tested[PERIODS], problem.task)])
    y = data.domains[PERIODS].y
    return np.abs(predicted - y).mean() / np.abs(np.median(y) - y).mean()


@pytest.mark.parametrize(("rows", "seconds"), sized([(30_000, 15), (1_000_000, 300)], [(400, None)]))
def test_blend_is_quick_and_small(figures, rows, seconds):
    cost = cost_of(share_of_a_constants_error, rows)
    figures["blend"][f"{rows:,} rows: seconds"] = cost.seconds
    figures["blend"][f"{rows:,} rows: GB"] = cost.gigabytes
    assert cost.result < 1
    if FULL:
        assert cost.seconds < seconds
        assert cost.gigabytes < 4
