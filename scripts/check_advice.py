"""Replay the advice and intervals inside the drift suite's validation periods: python scripts/check_advice.py FOLDER

FOLDER holds the runs of `make drift-validation`, with their predictions. Each period from the second on is the "next
period" of a backtest on the validation periods before it.
"""

import sys

import numpy as np
import pandas as pd

import tdgbench
from tdgbench.lineup import BACKTEST_METHODS, PRIORS
from tdgbench.stats.intervals import PastErrors
from tdgbench.stats.recommendation import choose

LEVEL = 0.9


def replayed_advice(runs: pd.DataFrame) -> pd.DataFrame:
    """For each data set, the mean error of each default method and of the advice."""
    means = {}
    for dataset, own in runs.groupby("dataset"):
        errors = own.pivot_table("value", "target", "method")[list(BACKTEST_METHODS)]
        picks = [
            choose({name: errors[name].to_numpy()[:seen] for name in errors}, own.rows.mean(), PRIORS).method
            for seen in range(1, len(errors))
        ]
        later = errors.iloc[1:]
        means[dataset] = later.assign(advice=[later[name].iloc[n] for n, name in enumerate(picks)]).mean()
    return pd.DataFrame(means).T


def coverage(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of each period within its intervals, and their width over the least constant one that would do."""
    lines = []
    for (method, dataset), own in rows.groupby(["method", "dataset"]):
        periods = [(part.prediction.to_numpy(float), part.label.to_numpy(float)) for _, part in own.groupby("target")]
        for seen, (prediction, y) in enumerate(periods[1:], start=1):
            margins, sizes = PastErrors.of(periods[:seen]).margins(prediction, LEVEL), np.abs(y - prediction)
            lines.append((method, dataset, np.mean(sizes <= margins), margins.mean() / np.quantile(sizes, LEVEL)))
    return pd.DataFrame(lines, columns=["method", "dataset", "covered", "width"])


if __name__ == "__main__":
    errors = replayed_advice(pd.read_csv(f"{sys.argv[1]}/runs.csv"))
    print(np.exp(np.log(errors.div(errors.advice, axis=0)).mean()).rename("error over the advice's").round(3))
    print((errors.advice / errors.drop(columns="advice").min(axis=1)).rename("advice over the best there").round(2))
    regressions = [data.name for data in tdgbench.list().datasets if not data.task.is_classification]
    found = coverage(tdgbench.load_predictions(sys.argv[1]).query(f"dataset in {regressions}"))
    print(found.groupby("method").agg({"covered": "mean", "width": "median"}).round(3))
    print(found.pivot_table("covered", "dataset", "method").round(2))
