"""From a data set to a `Model`: the fits on all of it, and those that stop early to test the method."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.console import warn
from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.core.fitting import checked_prediction, fit_method, require_device
from tdgbench.core.method import Method
from tdgbench.core.protocols import Forecast
from tdgbench.core.seeding import borrowed_generators
from tdgbench.deploy.future import Live
from tdgbench.deploy.importance import importance_of, swapped_periods
from tdgbench.deploy.intervals import FOLDS, Forecasts, Intervals, PastForecast, scales_of
from tdgbench.deploy.metrics import judging_metric
from tdgbench.deploy.models import Fit, Model, blamed, plugin_file
from tdgbench.deploy.track_record import TrackRecord
from tdgbench.encoders.vectors import with_vectors
from tdgbench.errors import TdgError
from tdgbench.features.history.step import HORIZONS
from tdgbench.features.plan import fitters_for
from tdgbench.features.steps import Features, whole_columns
from tdgbench.features.wild_cells import ordinary_bounds
from tdgbench.forecasting.walk import walk_forward
from tdgbench.grouping import grouped
from tdgbench.metrics import Metric
from tdgbench.tables.kept_rows import KeptRows
from tdgbench.tables.schema import Schema

PERIODS_A_REACH = 3


@dataclass(frozen=True)
class Training:
    """All that decides a model, but for its table."""

    entry: MethodEntry
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    device: str = "cpu"
    metric: Metric | None = None  # if not the usual one
    horizon: int = 1  # 0 if it is not said
    tests: bool = False  # whether the method is tested on the last periods
    keeps_rows: bool = False


def train(dataset: Dataset, schema: Schema, training: Training) -> Model:
    entry, seed = training.entry, training.seed
    require_device(training.device)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise TdgError(f"the seed must be a whole number between 0 and {2**32 - 1}, not {seed!r}")
    if reason := entry.obstacle(dataset.task, len(dataset.domains), dataset.has_history):
        raise TdgError(f"{entry.name} cannot be fitted to this table: {reason}")
    settings = entry.defaults(dataset.task) | overrides_by_method([entry], training.settings)[entry.name]
    trainer = Trainer(dataset := with_vectors(dataset, training.device), training, settings)
    fits, judge = trainer.whole_fits(), judging_metric(dataset, training.metric)
    forecasts, importance = list[Forecasts](), dict[str, float]()
    if training.tests:
        try:
            with blamed(entry.name, "predict its table's last periods"):
                forecasts = trainer.past_forecasts()
                importance = trainer.importance(judge.for_positive(dataset.positive))
        except TdgError as error:
            warn(f"the model will give no intervals, calibration or importance: {error}")
    anchored = all(fit.task.is_anchored for fit in fits)
    return Model(
        entry.name,
        schema,
        fits,
        training.horizon,
        _ranges(dataset),
        Intervals.of(dataset, () if dataset.task.classes else forecasts, anchored),
        Live.of(dataset),
        TrackRecord.of(dataset, forecasts, judge, importance),
        KeptRows.of(dataset) if training.keeps_rows else None,
        entry,
        training.metric,
        plugin_file(entry),
    )


@dataclass(frozen=True, eq=False)
class Trainer:
    dataset: Dataset
    training: Training
    settings: dict[str, Any]
    offered: dict[int, Forecasts] = field(default_factory=dict)  # by reach: those that a fit made on its way
    earlier: dict[tuple[int, float, int], Method] = field(default_factory=dict)  # the fits that stop early

    @property
    def task(self) -> Task:
        return self.dataset.raw_task.for_metric(self.training.metric.name if self.training.metric else "")

    def whole_fits(self) -> tuple[Fit, ...]:
        """With history, one for each reach that was asked for or that the table is long enough to learn."""
        longest, fits = max(self.training.horizon, len(self.dataset.domains) // PERIODS_A_REACH, 1), []
        for reach in sorted({self._reach(ahead) for ahead in HORIZONS if ahead <= longest}):
            fitters = fitters_for(self.dataset, self.training.entry.input_encoding, reach)
            features, sources, task = Features.fitted(fitters, self.dataset.domains, self.task)
            fits.append(Fit(max(reach, 1), features, task, self._fitted(sources, task)))
            self.offered[max(reach, 1)] = _own_forecasts(fits[-1], sources)
        return tuple(fits)

    def past_forecasts(self) -> list[Forecasts]:
        """For each horizon from 1 that the table is long enough for, from fits that stop before its last periods."""
        domains, found = self.dataset.domains, dict[int, Forecasts]()
        if self.training.horizon <= 1 and self.offered[1]:
            return [self.offered[1]]
        for horizons in grouped(range(1, max(self.training.horizon, 1) + 1), self._reach).values():
            for forecast, past in self.walk(domains, range(len(domains))[-FOLDS:], horizons):
                found.setdefault(forecast.horizon, []).append(past)
        return [found[ahead] for ahead in sorted(found)]

    def importance(self, metric: Metric) -> dict[str, float]:
        tests = [
            (test, past.prediction)
            for test in swapped_periods(self.dataset)
            for _, past in self.walk(test.dataset.domains, [len(test.dataset.domains) - 1], [1])
        ]
        return importance_of(tests, metric)

    def walk(
        self, domains: Sequence[Domain], targets: Sequence[int], horizons: Sequence[int]
    ) -> list[tuple[Forecast, PastForecast]]:
        """The horizons are of one reach."""
        entry, reach, scales = self.training.entry, self._reach(horizons[0]), list[np.ndarray | float]()

        def learn(sources: Sequence[Domain], task: Task) -> Callable[[Domain], np.ndarray]:
            def predict(rows: Domain) -> np.ndarray:
                scales.append(scales_of(rows, task))
                return checked_prediction(self.earlier[key], rows, task)

            if (key := (reach, sources[-1].time, len(sources[-1].y))) not in self.earlier:
                self.earlier[key] = self._fitted(sources, task)
            return predict

        fitters = fitters_for(self.dataset, entry.input_encoding, reach)
        return [
            (forecast, PastForecast(prediction, domains[forecast.target].y, scales.pop()))
            for forecast, prediction in walk_forward(
                domains, self.task, learn, targets, horizons, fitters, entry.min_sources
            )
        ]

    def _reach(self, horizon: int) -> int:
        return self.training.entry.reach(horizon, self.dataset.has_history)

    def _fitted(self, sources: Sequence[Domain], task: Task) -> Method:
        with blamed(self.training.entry.name, "fit"), borrowed_generators():
            method = self.training.entry.create(self.settings, int(self.training.seed), self.training.device)
            fit_method(method, sources, task)
        return method


def _own_forecasts(fit: Fit, sources: Sequence[Domain]) -> Forecasts:
    """None if they cannot be put back in the target's units: where each row has a scale, they must hold all rows."""
    with blamed(fit.method.name, "give its past forecasts"):
        pairs = list(zip(own := fit.method.past_forecasts(), sources[len(sources) - len(own) :], strict=True))
        if fit.task.is_classification:
            return [PastForecast(np.asarray(p), np.asarray(y), np.nan) for (p, y), _ in pairs]
        if fit.task.is_anchored and any(len(y) != len(rows.y) for (_, y), rows in pairs):
            return []
        return [
            PastForecast(
                fit.features.restored(p, rows),
                np.asarray(y, np.float64) * rows.scale + rows.shift,
                scales_of(rows, fit.task),
            )
            for (p, y), rows in pairs
        ]


def _ranges(dataset: Dataset) -> np.ndarray:
    """(columns, 2): each input's least and greatest value, errors apart."""
    columns = whole_columns(dataset.domains, np.arange(len(dataset.raw_task.columns)))
    sound = (values[~ordinary_bounds(values).errors(values)] for values in columns)
    return np.array([(np.fmin.reduce(values), np.fmax.reduce(values)) for values in sound]).reshape(-1, 2)
