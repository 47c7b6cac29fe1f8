"""From a clean CSV of 20 columns to a `Dataset`, beside `pandas.read_csv`, each in a fresh process."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

from tdgbench.tables.datasets import TableOptions, load_table

ROUNDS = 3  # the readers take turns, and each one's quickest counts
TEXT_COLUMNS = {"numbers": 0, "half text": 9}


def write(path, rows, texts):
    """Each row has its own time. Text has 10 to 10,000 values a column, or one for each row in the last."""
    rng = np.random.default_rng(0)
    columns = {"date": np.datetime64("2020-01-01", "s") + np.sort(rng.integers(10**8, size=rows))}
    columns |= {f"x{n}": rng.normal(size=rows).round(6) for n in range(19 - texts)}
    for n in range(texts):
        codes = rng.permutation(rows) if n == texts - 1 else rng.integers(10 ** (1 + n % 4), size=rows)
        columns[f"c{n}"] = np.char.add("item-", codes.astype(str))
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def measure(reader, path):
    start = time.process_time()
    if reader == "pandas":
        rows = len(pd.read_csv(path))
    else:
        rows = sum(len(domain.y) for domain in load_table(path, TableOptions("x0", "date")).dataset.domains)
    seconds = time.process_time() - start
    # Unlike getrusage, this leaves out the memory of the process that started this one.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return {"rows": rows, "seconds": seconds, "GB": peak * 1024 / 1e9}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("case", TEXT_COLUMNS)
def test_reading(benchmark, tmp_path, capsys, case):
    def run(reader, rows):
        return json.loads(subprocess.check_output([sys.executable, __file__, reader, tmp_path / f"{rows}.csv"]))

    for rows in (100_000, 1_000_000):
        write(tmp_path / f"{rows}.csv", rows, TEXT_COLUMNS[case])
    turns = [("ours", 100_000), ("pandas", 1_000_000), ("ours", 1_000_000)]
    rounds = benchmark.pedantic(lambda: [[run(*turn) for turn in turns] for _ in range(ROUNDS)])
    small, pandas, big = (min(runs, key=lambda found: found["seconds"]) for runs in zip(*rounds, strict=True))
    with capsys.disabled():
        for name, found in (("tdgbench", small), ("tdgbench", big), ("pandas", pandas)):
            print(f"\n{case}, {found['rows']:,} rows, {name}: {found['seconds']:.2f} s, {found['GB']:.2f} GB", end="")
    assert big["rows"] == 1_000_000
    assert big["seconds"] < 5 * pandas["seconds"]
    assert big["seconds"] < 13 * small["seconds"]
    assert big["GB"] < min(1.5, 10 * small["GB"])


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
