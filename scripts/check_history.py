"""Which history columns help? python scripts/check_history.py FOLDER

It runs `lag-trees` on the panel suite's validation periods, with each group of columns blanked in turn. A ratio above 1
says that the group helps. The least and the greatest ratio with one data set left out show whether one decides it.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import tdgbench
from tdgbench import Domain, Task
from tdgbench.methods.lag_trees import LagTrees


class Blanked(LagTrees):
    words: tuple[str, ...]  # in the names of the columns that it lacks

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        self.lacking = [
            c.role in ("history", "calendar") and any(w in c.name for w in self.words) for c in task.columns
        ]
        super().fit([replace(domain, x=np.where(self.lacking, 0, domain.x)) for domain in sources], task)

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        return super().predict(np.where(self.lacking, 0, x), time)


class NoLags(Blanked):
    name, words = "no-lags", ("lag ", "last value")


class NoMeans(Blanked):
    name, words = "no-means", (" mean", "long ")


class NoSeason(Blanked):
    name, words = "no-season", ("season", "time of year")


class NoScale(Blanked):
    name, words = "no-scale", ("scale", "zero", "periods ")


class NoUsualValues(Blanked):
    name, words = "no-usual-values", ("usual value",)


def main(folder: Path) -> None:
    methods = ["lag-trees", *Blanked.__subclasses__()]
    tdgbench.run(methods, "panel", seeds=1, protocol="validation", folds=6, out=folder)
    errors = np.log(pd.read_csv(folder / "runs.csv").pivot_table("value", "method", "dataset"))
    logs = errors.drop("lag-trees") - errors.loc["lag-trees"]
    without = pd.concat([logs.drop(columns=name).mean(axis=1) for name in logs], axis=1)
    logs = logs.assign(all=logs.mean(axis=1), least=without.min(axis=1), greatest=without.max(axis=1))
    print(np.exp(logs).to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
