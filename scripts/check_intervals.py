"""How many rows the 90 % intervals cover on the panels' validation periods: python scripts/check_intervals.py [METHOD]

Each period is predicted as a model fitted one or three periods before it would, with intervals from the four periods
up to that fit. Series are put in thirds by their mean label.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench.catalog.recipes import Recipe
from tdgbench.catalog.registry import Registry
from tdgbench.core.data import Dataset
from tdgbench.core.protocols import Forecast
from tdgbench.deploy.intervals import Intervals, PastForecast
from tdgbench.experiments.plan import plan
from tdgbench.experiments.runner import Runner

PERIODS = 6
FOLDS = 4
HORIZONS = (1, 3)
LEVEL = 0.9
FEWEST_SOURCES = 2


def past_forecasts(recipe: Recipe, method: str, targets: range) -> dict[Forecast, PastForecast]:
    """Return the method's forecast of each of these periods, at each horizon up to the longest."""
    wanted = [Forecast(target, horizon) for target in targets for horizon in range(1, max(HORIZONS) + 1)]
    possible = [forecast for forecast in wanted if forecast.origin + 1 >= FEWEST_SOURCES]
    runs = plan(Registry().select_methods(method), [recipe], 1, Path(), forecasts=possible)
    domains = recipe.load().domains
    forecasts = {}
    with Runner(None, in_process=True) as runner:
        for run, predicted in runner.forecasts(runs).items():
            scales = np.nan if predicted.scale is None else predicted.scale
            forecasts[run.forecast] = PastForecast(predicted.prediction, domains[run.forecast.target].y, scales)
    return forecasts


def inside(dataset: Dataset, forecasts: dict[Forecast, PastForecast], tested: Forecast) -> np.ndarray | None:
    """Return whether each row of the tested period lies in its interval, or None if the model would give none."""
    by_horizon = []
    for horizon in range(1, tested.horizon + 1):
        earlier = [Forecast(target, horizon) for target in range(tested.origin + 1)[-FOLDS:]]
        by_horizon.append([forecasts[forecast] for forecast in earlier if forecast in forecasts])
    prediction, y, scales = forecasts[tested]
    sources = replace(dataset, domains=dataset.domains[: tested.origin + 1])
    intervals = Intervals.of(sources, by_horizon, anchored=bool(np.isfinite(scales).all()))
    if intervals.longest_horizon(LEVEL) < tested.horizon:
        return None
    lower, upper = intervals.around(prediction, np.asarray(scales), np.full(len(y), tested.horizon), LEVEL)
    return (lower <= y) & (y <= upper)


def covered(recipe: Recipe, method: str) -> pd.DataFrame:
    """Return a line for each tested row and horizon: whether it was covered, and which third its series is in."""
    dataset = recipe.load()
    validation = range(len(dataset.domains) - recipe.final_count())
    forecasts = past_forecasts(recipe, method, validation[-(PERIODS + FOLDS + max(HORIZONS) - 1) :])
    entity = [place for place, column in enumerate(dataset.raw_task.columns) if column.role == "entity"]
    frames = []
    for tested in forecasts:
        if tested.target not in validation[-PERIODS:] or tested.horizon not in HORIZONS:
            continue
        is_inside = inside(dataset, forecasts, tested)
        if is_inside is not None:
            domain = dataset.domains[tested.target]
            series = [str(codes) for codes in domain.x[:, entity].tolist()]
            frames.append(
                pd.DataFrame({"horizon": tested.horizon, "series": series, "y": domain.y, "inside": is_inside})
            )
    rows = pd.concat(frames, ignore_index=True)
    sizes = rows.groupby("series").y.mean().rank(method="first")
    thirds = pd.qcut(sizes, 3, ["smallest", "middle", "largest"])
    return rows.assign(dataset=recipe.name, third=rows.series.map(thirds.to_dict()))


def main(method: str = "lag-trees") -> None:
    recipes = [recipe for recipe in Registry().select_datasets("panel") if not recipe.task.classes]
    for horizon, rows in pd.concat(covered(recipe, method) for recipe in recipes).groupby("horizon"):
        table = rows.pivot_table("inside", "dataset", "third").assign(all=rows.groupby("dataset").inside.mean())
        table.loc["mean"] = table.mean()
        print(f"\nHorizon {horizon}\n\n{(100 * table).to_markdown(floatfmt='.0f')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
