"""Testing one method on a table's last periods. A backtest and `fit` plan the same runs, and so share their fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.recipes import LoadedRecipe
from tdgbench.core.data import Dataset
from tdgbench.core.protocols import Forecast, Horizons, Protocol
from tdgbench.core.table_spec import MOST_PERIODS, TableSpec
from tdgbench.deploy.importance import importance_of, swapped_periods
from tdgbench.deploy.intervals import Forecasts, PastForecast
from tdgbench.errors import TdgError
from tdgbench.experiments.plan import Run, plan
from tdgbench.experiments.runner import Runner
from tdgbench.lineup import CONSTANT
from tdgbench.metrics import Metric
from tdgbench.options import option
from tdgbench.store.predictions import blaming_metric
from tdgbench.tables.doubts import ends_unfinished

DEFAULT_FOLDS = 4


@dataclass(frozen=True)
class Training:
    """All that decides a model, but for its table."""

    entry: MethodEntry
    metric: Metric
    settings: Mapping[str, Any]
    seed: int = 0
    device: str = "cpu"
    horizon: int = 1  # the most periods after the last final label that it is meant for; 0 if that is not said
    folds: int = 0  # the last periods that it is tested on


def protocol_for(folds: int, horizon: Horizons) -> Protocol:
    """Return the protocol of a table's tests. It raises for a horizon that no table is long enough for."""
    protocol = Protocol.given("rolling", folds, horizon)
    if protocol.horizons[-1] > MOST_PERIODS:
        raise TdgError(f"{option('horizon')} must be at most {MOST_PERIODS:,} periods, not {protocol.horizons[-1]:,}")
    return protocol


def testable(dataset: Dataset, spec: TableSpec) -> Dataset:
    """Return the data set as it is tested. The few rows of an unfinished last period must not count as a whole test.

    Limits that the tested labels helped to suggest would flatter the scores, so each origin then finds its own.
    """
    domains = dataset.domains[:-1] if ends_unfinished(dataset) else dataset.domains
    return replace(dataset, domains=domains, limits=None if "limits" in spec.reasons else dataset.limits)


def past_forecasts(runner: Runner, dataset: Dataset, training: Training) -> list[Forecasts]:
    """Return the forecasts of the last periods, for each horizon from 1 that the table is long enough for."""
    count = len(dataset.domains)
    fewest_sources = _fewest_sources(dataset)
    forecasts = [
        Forecast(target, horizon)
        for target in range(count)[-training.folds :]
        for horizon in range(1, min(max(training.horizon, 1), target + 1 - fewest_sources) + 1)
    ]
    by_horizon: dict[int, Forecasts] = {}
    for run, predicted in runner.forecasts(_runs(dataset, training, forecasts)).items():
        scales = np.nan if predicted.scale is None else predicted.scale
        forecast = PastForecast(predicted.prediction, dataset.domains[run.forecast.target].y, scales)
        by_horizon.setdefault(run.forecast.horizon, []).append(forecast)
    return [by_horizon[horizon] for horizon in sorted(by_horizon)]


def importance(runner: Runner, dataset: Dataset, training: Training, horizon: int) -> dict[str, float]:
    """Return each column's importance, from the same fits predicting their periods with that column swapped."""
    if training.entry.name == CONSTANT:
        return {}
    tests = []
    for swapped in swapped_periods(dataset, training.folds):
        forecast = Forecast(len(swapped.dataset.domains) - 1, horizon)
        if forecast.origin + 1 >= _fewest_sources(dataset):
            predicted = runner.forecasts(_runs(swapped.dataset, training, [forecast]))
            tests += [(swapped, result.prediction) for result in predicted.values()]
    metric = training.metric.for_positive(dataset.positive)
    with blaming_metric(metric):
        return importance_of(tests, metric)


def _fewest_sources(dataset: Dataset) -> int:
    """Return how many periods a test must learn from: two, unless the table is too short to spare them."""
    return 2 if len(dataset.domains) > 3 else 1


def _runs(dataset: Dataset, training: Training, forecasts: Sequence[Forecast]) -> list[Run]:
    return plan(
        [training.entry],
        [LoadedRecipe(dataset)],
        [training.seed],
        Path(),
        protocol=Protocol("rolling"),
        forecasts=forecasts,
        metrics={dataset.task.kind: training.metric},
        settings=training.settings,
    )
