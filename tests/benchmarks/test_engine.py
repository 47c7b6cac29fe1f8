"""What the harness itself costs: memory on wide rows, and a report on many runs."""

import dataclasses

import numpy as np
import pytest

import tdgbench
from tdgbench.metrics import METRICS
from tdgbench.store.folders import write_names, write_record
from tdgbench.store.scores import with_scores
from tests.benchmarks.measuring import FULL, cost_of, sized

# Trees, a plain network, and the two that keep the most of their sources.
WIDE_METHODS = sized(["boosted-trees", "offline", "ctot-sde", "ctot-plus"], ["boosted-trees"])


def record_on_embeddings(method, out):
    """The rows are in double precision, as NumPy makes them, which is the worse case."""
    rng = np.random.default_rng(0)
    shape = sized((10_000, 768), (20, 20))
    domains = []
    for index in range(10):
        x = rng.normal(size=shape)
        y = x[:, :20].sum(axis=1) > 0.1 * index
        domains.append(tdgbench.Domain(x, y.astype(np.int64), float(index)))
    data = tdgbench.Dataset("embeddings", domains, tdgbench.Task("classification", shape[1:], (0, 1)))
    [record] = tdgbench.run(method, data, seeds=1, jobs=1, out=out).records
    return record


@pytest.mark.parametrize("method", WIDE_METHODS)
def test_a_hundred_thousand_embeddings(figures, quick_if_tiny, tmp_path, method):
    """Each method has a worker of its own, whose peak memory is that of its last run."""
    cost = cost_of(record_on_embeddings, method, tmp_path)
    figures["engine"][f"100,000 rows of 768 inputs, {method}: driver's GB"] = cost.gigabytes
    figures["engine"][f"100,000 rows of 768 inputs, {method}: worker's GB"] = cost.worker_gigabytes
    assert cost.result.status == "ok", cost.result.reason
    if FULL:
        assert max(cost.gigabytes, cost.worker_gigabytes) < 2


def write_runs(folder, methods, datasets, periods, horizons, seeds):
    """Each run has the scores of one of a few made-up predictions, of 500 rows."""
    rng = np.random.default_rng(0)
    y = np.arange(500) % 2
    blank = tdgbench.Record("", "", "rolling", 0, 0, "ok", "error_pct", cpu_seconds=1.0)
    pool = []
    for second in 1 / (1 + np.exp(1 - 2 * y + rng.normal(size=(sized(200, 5), len(y))))):
        prediction = np.column_stack([1 - second, second]).astype(np.float32)
        pool.append((with_scores(blank, METRICS.values(), y, prediction), prediction))
    records = []
    for method, dataset, target, horizon, seed in np.ndindex(methods, datasets, periods, horizons, seeds):
        scored, prediction = pool[rng.integers(len(pool))]
        names = {"method": f"m{method}", "dataset": f"d{dataset}", "target": 5 + target, "horizon": 1 + horizon}
        record = dataclasses.replace(scored, **names, seed=seed, value=scored.scores["error_pct"])
        records.append(write_record(folder, record, {"prediction": prediction}))
    write_names(folder, records)


def write_report(folder):
    tdgbench.report(folder, metric="auc")


def test_a_report_on_ten_thousand_runs(figures, quick_if_tiny, tmp_path):
    write_runs(tmp_path, *sized((20, 10, 5, 2, 5), (2, 2, 2, 2, 2)))
    cost = cost_of(write_report, tmp_path)
    figures["engine"]["a report on 10,000 runs: seconds"] = cost.seconds
    assert "AUC" in (tmp_path / "report.html").read_text()
    if FULL:
        assert cost.seconds < 60
