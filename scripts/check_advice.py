"""Replay the advice on the stored runs of validation periods: python scripts/check_advice.py [FOLDER ...]

Each period from the second on is the "next period" of a backtest on up to four periods before it. By default the
folders are the committed ones. A FOLDER of your own, as `make drift-validation` writes, also holds the predictions,
with which the intervals are replayed too.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import tdgbench
from tdgbench.lineup import BACKTEST_METHODS, NAIVE, PANEL_METHODS, ROLES
from tdgbench.stats.intervals import PastErrors
from tdgbench.stats.recommendation import choose, next_period
from tdgbench.store.folders import read_records

REFERENCE = Path(__file__).parents[1] / "results/reference"
COMMITTED = [REFERENCE / suite / "validation" for suite in ("drift", "panel", "wild")]
FOLDS = 4
LEVEL = 0.9


def errors_by_dataset(folder: Path) -> dict[str, pd.DataFrame]:
    """Return for each data set the errors one period ahead, by period and by method of a default backtest."""
    records, _ = read_records(folder)
    runs = pd.DataFrame([vars(record) for record in records if record.ok and record.horizon == 1])
    tables = {}
    for dataset, rows in runs.groupby("dataset"):
        errors = rows.pivot_table("value", "target", "method")
        methods = list(PANEL_METHODS if NAIVE[0] in errors else BACKTEST_METHODS)
        if (runs.method == "linear-vectors").any():  # Only the suite of text and images has it.
            methods.insert(-1, "linear")
        tables[dataset] = errors[[name for name in methods if name in errors]].dropna()
    return tables


def replayed(errors: pd.DataFrame) -> pd.DataFrame:
    """Return the periods from the second on, with the advised method's error and whether its range held that."""
    advised = []
    in_range = []
    for period in range(1, len(errors)):
        tested = errors.iloc[max(0, period - FOLDS) : period]
        method = choose({name: tested[name].to_numpy() for name in tested}, ROLES)
        error = errors[method].iloc[period]
        ends = next_period(tested[method].to_numpy())
        advised.append(error)
        in_range.append(np.nan if ends is None else float(ends[0] <= error <= ends[1]))
    return errors.iloc[1:].assign(advice=advised, in_range=in_range)


def print_advice(folder: Path) -> None:
    periods = pd.concat({name: replayed(errors) for name, errors in errors_by_dataset(folder).items()})
    means = periods.drop(columns="in_range").groupby(level=0).mean()
    ratios = np.exp(np.log(means.rdiv(means.advice, axis=0)).mean())
    print(f"\n{folder}\n\nThe advice's error over each method's, as a geometric mean:\n{ratios.round(3).to_string()}")
    regrets = means.advice / means.drop(columns="advice").min(axis=1)
    print(f"\nAnd over the best method's in hindsight:\n{regrets.round(2).to_string()}")
    print(f"\nThe range held {periods.in_range.mean():.0%} of {periods.in_range.count()} next periods.")


def print_coverage(folder: Path) -> None:
    """Print the share of rows within their intervals, and the width over the least fixed one that would do."""
    regressions = [data.name for data in tdgbench.list().datasets if not data.task.is_classification]
    predictions = tdgbench.load_predictions(folder).query(f"dataset in {regressions} and horizon == 1")
    lines = []
    for (method, dataset), rows in predictions.groupby(["method", "dataset"]):
        periods = [(part.prediction.to_numpy(float), part.label.to_numpy(float)) for _, part in rows.groupby("target")]
        for period in range(2, len(periods)):
            prediction, y = periods[period]
            margins = PastErrors.of(periods[:period][-FOLDS:]).margins(prediction, LEVEL)
            sizes = np.abs(y - prediction)
            lines.append((method, dataset, np.mean(sizes <= margins), margins.mean() / np.quantile(sizes, LEVEL)))
    found = pd.DataFrame(lines, columns=["method", "dataset", "covered", "width"])
    print(found.groupby("method").agg({"covered": "mean", "width": "median"}).round(3))
    print(found.pivot_table("covered", "dataset", "method").round(2))


if __name__ == "__main__":
    given = [Path(name) for name in sys.argv[1:]]
    for folder in given or COMMITTED:
        print_advice(folder)
    for folder in given:
        print_coverage(folder)
