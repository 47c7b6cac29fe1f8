"""How many rows the 90 % intervals cover on the panels' validation periods: python scripts/check_intervals.py [METHOD]

Each period is predicted as a model fitted one or three periods before it would, with intervals from the three periods
up to that fit. Series are put in thirds by their mean label.
"""

import sys

import numpy as np
import pandas as pd

from tdgbench.catalog.recipes import Recipe
from tdgbench.catalog.registry import Registry
from tdgbench.deploy.intervals import FOLDS, Intervals
from tdgbench.deploy.models import one_method
from tdgbench.deploy.trainer import Trainer, Training

PERIODS, HORIZONS, LEVEL = 6, (1, 3), 0.9


def covered(recipe: Recipe, method: str) -> pd.DataFrame:
    dataset, entry, frames = recipe.load(), one_method(method), []
    domains = dataset.domains[: -recipe.final_count()]
    entity = [place for place, column in enumerate(dataset.raw_task.columns) if column.role == "entity"]
    trainer = Trainer(dataset, Training(entry), entry.defaults(dataset.task))
    for horizon in HORIZONS:
        targets = range(len(domains))[-(PERIODS + FOLDS + horizon - 1) :]
        past = {forecast.target: own for forecast, own in trainer.walk(domains, targets, [horizon])}
        for target in targets[-PERIODS:]:
            earlier = [own for index, own in past.items() if target - horizon - FOLDS < index <= target - horizon]
            if len(earlier) == FOLDS:
                prediction, y, scales = past[target]
                intervals = Intervals.of(dataset, [earlier], bool(np.isfinite(scales).all()))
                lower, upper = intervals.around(prediction, np.asarray(scales), np.ones(len(y)), LEVEL)
                series = list(map(tuple, domains[target].x[:, entity]))
                frames.append(
                    pd.DataFrame({"horizon": horizon, "series": series, "y": y, "inside": (y >= lower) & (y <= upper)})
                )
    rows = pd.concat(frames, ignore_index=True)
    sizes = rows.groupby("series").y.mean().rank(method="first")
    thirds = pd.qcut(sizes, 3, ["smallest", "middle", "largest"])
    return rows.assign(dataset=recipe.name, third=[*map(thirds.to_dict().get, rows.series)])


def main(method: str = "lag-trees") -> None:
    rows = pd.concat(covered(own, method) for own in Registry().select_datasets("panel") if not own.task.classes)
    for horizon, own in rows.groupby("horizon"):
        table = own.pivot_table("inside", "dataset", "third").assign(all=own.groupby("dataset").inside.mean())
        table.loc["mean"] = table.mean()
        print(f"\nHorizon {horizon}\n\n{(100 * table).to_markdown(floatfmt='.0f')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
