"""Draw each drift data set's picture into docs/figures: python scripts/drift_pictures.py

The final periods are left out, so that looking at the pictures can steer no method.
"""

from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from matplotlib.figure import Figure as Canvas

import tdgbench
from tdgbench.core.protocols import Protocol
from tdgbench.metrics import METRICS
from tdgbench.reports.blocks import Figure
from tdgbench.reports.render.images import draw

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "figures"
ROWS = 2000  # of a period


def cross_errors(data: tdgbench.Dataset, domains: list[tdgbench.Domain]) -> np.ndarray:
    """[i, j]: trees trained on the earlier half of period i, and tested on the later half of period j."""
    halves = [
        [d.subset(rows[:: 1 + len(rows) // ROWS]) for rows in np.array_split(np.arange(len(d.y)), 2)] for d in domains
    ]
    if domains[0].times is None:  # such rows are in no order of time, and may be sorted by class
        halves = [[d.subset(np.arange(start, len(d.y), 2)) for start in (0, 1)] for d in domains]
    kind: Any = lightgbm.LGBMClassifier if data.task.is_classification else lightgbm.LGBMRegressor
    errors = []
    for train, _ in halves:
        model = kind(n_estimators=40, num_leaves=15, min_child_samples=10, n_jobs=1, verbose=-1)
        model.fit(train.x, train.y, categorical_feature=list(data.categorical))
        answers = [(test.y, model.predict(test.x)) for _, test in halves]
        errors.append([100 * np.mean(y != p) if data.task.classes else np.abs(y - p).mean() for y, p in answers])
    return np.array(errors)


def picture(recipe: tdgbench.Recipe) -> Figure:
    data = recipe.load()
    domains, task = list(data.domains[: recipe.forecasts(Protocol.given("rolling", 4))[0].target]), data.task
    x = np.concatenate([domain.x for domain in domains])
    means = np.array([np.nan_to_num(d.x - np.nanmean(x, axis=0)).mean(axis=0) for d in domains])
    shifts = means / np.maximum(np.nanstd(x, axis=0), 1e-9)

    def fill(canvas: Canvas) -> None:
        inputs, target, errors = canvas.subplots(1, 3)
        shown = inputs.imshow(shifts.T, aspect="auto", cmap="RdBu_r", vmin=-1.5, vmax=1.5, interpolation="nearest")
        canvas.colorbar(shown, label="standard deviations")
        inputs.set(title="Each input's mean", xlabel="period", ylabel="input")
        if task.classes:
            shares = np.array([np.bincount(d.y, minlength=task.outputs) / len(d.y) for d in domains])
            target.stackplot(range(len(domains)), 100 * shares.T)
            target.set(
                title="The classes' shares", xlabel="period", ylabel="%", ylim=(0, 100), xlim=(0, len(domains) - 1)
            )
        else:
            low, middle, high = np.array([np.quantile(d.y, [0.25, 0.5, 0.75]) for d in domains]).T
            target.fill_between(range(len(domains)), low, high, alpha=0.25)
            target.plot(middle)
            target.set(title="The target's quartiles", xlabel="period", ylabel=data.unit)
        label = "error %" if task.classes else METRICS["mae"].label
        canvas.colorbar(errors.imshow(cross_errors(data, domains), aspect="auto", cmap="viridis"), label=label)
        errors.set(title="Error of trees", xlabel="tested on period", ylabel="trained on period")
        for axis in (inputs.xaxis, inputs.yaxis, target.xaxis, errors.xaxis, errors.yaxis):
            axis.get_major_locator().set_params(integer=True)

    return Figure(recipe.name, f"{recipe.label}, before its final periods.", fill, (9.0, 2.3))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for recipe in (recipe for recipe in tdgbench.list().datasets if recipe.group == "drift"):
        (FOLDER / f"{recipe.name}.png").write_bytes(draw(picture(recipe))["png"])
