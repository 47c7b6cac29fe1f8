"""`ctot-sde` on generated tables of ONP's width, through `tdgbench.run`."""

import numpy as np
import pytest

import tdgbench
from tests.benchmarks.measuring import FULL, cost_of, sized

INPUTS = 58
CASES = [(40_000, 6, 2), (1_000_000, 50, 2), (100_000, 200, 2), (100_000, 10, 100)]  # of rows, periods and classes
# Every case takes as many steps as one of two classes, so that the times show the cost of a step.
SETTINGS = sized({"class_growth": 1}, {"steps": 5, "pretrain_steps": 50})


def moving_classes(rows, periods, classes):
    rng = np.random.default_rng(0)
    centres, speeds = 0.7 * rng.standard_normal((2, classes, INPUTS), np.float32)
    domains = []
    for index, y in enumerate(rng.integers(classes, size=(periods, rows // periods))):
        x = rng.standard_normal((len(y), INPUTS), np.float32) + (centres + speeds * index / periods)[y]
        domains.append(tdgbench.Domain(x, y, float(index)))
    task = tdgbench.Task("classification", (INPUTS,), tuple(range(classes)), tdgbench.Backbone((200, 200)))
    return tdgbench.Dataset("big", domains, task)


def record_of(rows, periods, classes, out):
    data = moving_classes(rows, periods, classes)
    [record] = tdgbench.run("ctot-sde", data, settings=SETTINGS, seeds=1, jobs=1, out=out).records
    return record


@pytest.mark.parametrize(("rows", "periods", "classes"), sized(CASES, [(400, 4, 2)]))
def test_a_large_table_fits_in_memory(figures, quick_if_tiny, tmp_path, rows, periods, classes):
    cost = cost_of(record_of, rows, periods, classes, tmp_path)
    record = cost.result
    case = f"{rows:,} rows, {periods} periods, {classes} classes"
    figures["large tables"][f"{case}: seconds"] = record.cpu_seconds
    figures["large tables"][f"{case}: worker's GB"] = cost.worker_gigabytes
    figures["large tables"][f"{case}: error, %"] = record.value
    assert record.status == "ok", record.reason
    if FULL:
        assert cost.gigabytes + cost.worker_gigabytes < 4
