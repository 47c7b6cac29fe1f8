"""From a clean CSV file to typed columns, beside `pandas.read_csv`, each in a fresh process."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

from tdgbench.core.table_spec import ColumnSpec
from tdgbench.reading.dates import share_of_dates
from tdgbench.reading.files import read_table
from tdgbench.reading.numbers import readings_of
from tdgbench.reading.times import infer_times
from tests.benchmarks.measuring import FULL, cost_of, sized

ROWS = sized(1_000_000, 2_000)
ROUNDS = sized(3, 1)  # the readers take turns, and each one's quickest counts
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
    return path


def shape_by_pandas(path):
    frame = pd.read_csv(path)
    return len(frame), frame.select_dtypes("number").shape[1]


def shape_by_tdgbench(path):
    """Return the numbers of rows that have a time, and of columns that hold numbers."""
    table = read_table(path, ["date", "x0"])
    times = infer_times(table, [ColumnSpec("date", "time")], wants_calendar=True)
    numbers = []
    for name in table.cells.columns.drop("date"):
        reading = readings_of(table.cells[name])[0]
        if not reading.unread.any():
            numbers.append(reading.values)
        else:
            assert share_of_dates(table.cells[name]) == 0
    return int(np.isfinite(times.values).sum()), len(numbers)


@pytest.mark.parametrize("case", TEXT_COLUMNS)
def test_reading(figures, tmp_path, case):
    small_file = write(tmp_path / "small.csv", ROWS // 10, TEXT_COLUMNS[case])
    big_file = write(tmp_path / "big.csv", ROWS, TEXT_COLUMNS[case])
    turns = [(shape_by_tdgbench, small_file), (shape_by_pandas, big_file), (shape_by_tdgbench, big_file)]
    rounds = [[cost_of(*turn) for turn in turns] for _ in range(ROUNDS)]
    small, pandas, big = (min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True))
    for name, cost in (("tdgbench", small), ("tdgbench", big), ("pandas", pandas)):
        label = f"{case}, {cost.result[0]:,} rows, {name}"
        figures["reading"][label] = f"{cost.seconds:.2f} s, {cost.gigabytes:.2f} GB"
    assert big.result == pandas.result == (ROWS, 19 - TEXT_COLUMNS[case])
    if FULL:
        assert big.seconds < 4 * pandas.seconds
        assert big.seconds < 13 * small.seconds
        assert big.gigabytes < min(1.5, 10 * small.gigabytes)
