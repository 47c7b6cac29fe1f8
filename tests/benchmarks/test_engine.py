"""What the harness itself costs: memory on wide rows, and a report on many runs."""

import dataclasses
import json
import resource
import subprocess
import sys
import time

import numpy as np

import tdgbench
from tdgbench.metrics import METRICS
from tdgbench.store.folders import write_names, write_record
from tdgbench.store.scores import with_scores


def embeddings(out):
    """In double precision, as NumPy makes them, which is the worse case."""
    rng, domains = np.random.default_rng(0), []
    for index in range(10):
        x = rng.normal(size=(10_000, 768))
        domains.append(tdgbench.Domain(x, (x[:, :20].sum(axis=1) > 0.1 * index).astype(np.int64), float(index)))
    data = tdgbench.Dataset("embeddings", domains, tdgbench.Task("classification", (768,), (0, 1)))
    results = tdgbench.run("boosted-trees,offline,ctot-sde,ctot-plus", data, seeds=1, jobs=1, out=out)
    unit = 1e9 if sys.platform == "darwin" else 1e6
    who = {"driver GB": resource.RUSAGE_SELF, "worker GB": resource.RUSAGE_CHILDREN}
    return {"failed": len(results.failed)} | {k: resource.getrusage(v).ru_maxrss / unit for k, v in who.items()}


def test_a_hundred_thousand_embeddings(benchmark, figures, tmp_path):
    measured = json.loads(benchmark.pedantic(subprocess.check_output, ([sys.executable, __file__, tmp_path],)))
    figures["engine"] |= {f"100,000 rows of 768 inputs: {name}": value for name, value in measured.items()}
    assert measured["failed"] == 0
    assert max(measured["driver GB"], measured["worker GB"]) < 2


def test_a_report_on_ten_thousand_runs(benchmark, figures, tmp_path):
    """20 methods, 10 data sets, 5 periods, 2 horizons and 5 seeds, of 500 rows each."""
    rng, y = np.random.default_rng(0), np.arange(500) % 2
    blank, pool = tdgbench.Record("", "", "rolling", 0, 0, "ok", "error_pct", cpu_seconds=1.0), []
    for second in 1 / (1 + np.exp(1 - 2 * y + rng.normal(size=(200, 500)))):
        prediction = np.column_stack([1 - second, second]).astype(np.float32)
        pool.append((with_scores(blank, METRICS.values(), y, prediction), prediction))
    records = []
    for method, dataset, target, horizon, seed in np.ndindex(20, 10, 5, 2, 5):
        scored, prediction = pool[rng.integers(len(pool))]
        names = {"method": f"m{method}", "dataset": f"d{dataset}", "target": 5 + target, "horizon": 1 + horizon}
        record = dataclasses.replace(scored, **names, seed=seed, value=scored.scores["error_pct"])
        records.append(write_record(tmp_path, record, {"prediction": prediction}))
    write_names(tmp_path, records)

    start = time.perf_counter()
    words = [sys.executable, "-m", "tdgbench", "report", tmp_path, "--metric", "auc"]
    benchmark.pedantic(subprocess.check_output, (words,))
    figures["engine"]["a report on 10,000 runs: seconds"] = seconds = time.perf_counter() - start
    assert seconds < 60


if __name__ == "__main__":
    print(json.dumps(embeddings(sys.argv[1])))
