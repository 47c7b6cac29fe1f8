"""`fit`: one method trained on the whole of a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.registry import MethodLike, Metrics, Plugins, Registry, listed
from tdgbench.console import say, warn
from tdgbench.core.data import Dataset, Domain, Task
from tdgbench.core.fitting import checked_prediction, fit_method, require_device
from tdgbench.core.method import Method
from tdgbench.core.protocols import Horizons, Protocol
from tdgbench.core.seeding import borrowed_generators
from tdgbench.deploy.future import Live
from tdgbench.deploy.intervals import FOLDS, Forecasts, Intervals, PastForecast, scales_of
from tdgbench.deploy.metrics import metric_for_values, task_for
from tdgbench.deploy.models import Fit, Model, blamed, one_method, plugin_file, require_saving
from tdgbench.deploy.outputs import require_other_file
from tdgbench.encoders.vectors import with_vectors
from tdgbench.errors import TdgError
from tdgbench.features.history.step import HORIZONS
from tdgbench.features.plan import fitters_for
from tdgbench.features.steps import Features, whole_columns
from tdgbench.features.wild_cells import ordinary_bounds
from tdgbench.forecasting.walk import walk_forward
from tdgbench.grouping import grouped
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Conventions, Names
from tdgbench.tables.contents import Encoders
from tdgbench.tables.datasets import LoadedTable, TableOptions, load_table

PERIODS_A_REACH = 3


def fit(
    table: Source,
    *,
    target: str,
    method: MethodLike,
    time: Names | None = None,
    every: str | None = None,
    domains: int | None = None,
    out: str | Path | None = None,
    drop: Names | None = None,
    entity: Names | None = None,
    categorical: Names | None = None,
    numeric: Names | None = None,
    text: Names | None = None,
    image: Names | None = None,
    encoder: Encoders | None = None,
    task: str | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
    horizon: Horizons = 1,
    intervals: bool = True,
    metric: Metrics | None = None,
    settings: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> Model:
    """Train one method on all of a table's periods, and save it to `out` if given. See `backtest` for the options.

    Args:
        horizon: The most periods ahead that the model is meant for. `predict` warns of rows beyond them.
        intervals: Measure a regression's errors on the last periods, for `predict`'s intervals. For most methods that
            takes three further fits.
    """
    ahead = Protocol.given("rolling", None, horizon).horizons[-1]
    plugins = listed(plugins)
    if out is not None:
        require_other_file(Path(out), [table, *plugins])
    conventions = Conventions.given(na_values, decimal, date_order, encoding)
    registry = Registry(plugins)
    task = task or task_for(registry, metric)
    options = TableOptions(
        target, time, every, domains, drop, task, conventions, categorical, numeric, entity, text, image, encoder
    )
    loaded = load_table(table, options)
    entry = one_method(method, plugins)
    kind = loaded.dataset.task.kind
    scorer = registry.select_metrics(metric_for_values(loaded, metric), [kind]).get(kind)
    if out is not None:
        require_saving(entry.name, entry.load())
    loaded.summary.announce()
    model = train(loaded, entry, settings or {}, seed, device, scorer.name if scorer else "", ahead, intervals)
    if model.explanation:
        say(model.explanation)
    if out is not None:
        model.save(out)
    return model


def train(
    loaded: LoadedTable,
    entry: MethodEntry,
    settings: Mapping[str, Any],
    seed: int,
    device: str,
    metric: str = "",
    horizon: int = 1,
    intervals: bool = False,
) -> Model:
    dataset = loaded.dataset
    require_device(device)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise TdgError(f"the seed must be a whole number between 0 and {2**32 - 1}, not {seed!r}")
    if reason := entry.obstacle(dataset.task, len(dataset.domains), dataset.has_history):
        raise TdgError(f"{entry.name} cannot be fitted to this table: {reason}")
    chosen = entry.defaults(dataset.task) | overrides_by_method([entry], settings)[entry.name]
    trainer = _Trainer(with_vectors(dataset, device), entry, chosen, int(seed), device, metric)
    fits, forecasts = trainer.whole_fits(horizon), []
    if intervals and not dataset.task.is_classification:
        try:
            with blamed(entry.name, "predict its table's last periods"):
                forecasts = trainer.past_forecasts(horizon)
        except TdgError as error:
            warn(f"the model will give no intervals: {error}")
    ranges, errors = _ranges(dataset), Intervals.of(dataset, forecasts, all(fit.task.is_anchored for fit in fits))
    return Model(entry.name, loaded.schema, fits, horizon, ranges, errors, Live.of(dataset), plugin_file(entry))


@dataclass(frozen=True, eq=False)
class _Trainer:
    dataset: Dataset
    entry: MethodEntry
    settings: dict[str, Any]
    seed: int
    device: str
    metric: str
    offered: dict[int, Forecasts] = field(default_factory=dict)  # by reach: those that a fit made on its way

    @property
    def task(self) -> Task:
        return self.dataset.raw_task.for_metric(self.metric)

    def whole_fits(self, horizon: int) -> tuple[Fit, ...]:
        """With history, one for each reach that was asked for or that the table is long enough to learn."""
        longest, fits = max(horizon, len(self.dataset.domains) // PERIODS_A_REACH, 1), []
        for reach in sorted({self._reach(ahead) for ahead in HORIZONS if ahead <= longest}):
            fitters = fitters_for(self.dataset, self.entry.input_encoding, reach)
            features, sources, task = Features.fitted(fitters, self.dataset.domains, self.task)
            fits.append(Fit(max(reach, 1), features, task, self._fitted(sources, task)))
            self.offered[max(reach, 1)] = _own_forecasts(fits[-1], sources)
        return tuple(fits)

    def past_forecasts(self, horizon: int) -> list[Forecasts]:
        """For each horizon from 1 that the table is long enough for, from fits that stop before its last periods."""
        domains, found = self.dataset.domains, dict[int, Forecasts]()
        if horizon == 1 and self.offered[1]:
            return [self.offered[1]]
        scales: list[np.ndarray | float] = []

        def learn(sources: Sequence[Domain], task: Task) -> Callable[[Domain], np.ndarray]:
            def predict(rows: Domain) -> np.ndarray:
                scales.append(scales_of(rows, task))
                return checked_prediction(method, rows, task)

            method = self._fitted(sources, task)
            return predict

        for reach, horizons in grouped(range(1, horizon + 1), self._reach).items():
            options = horizons, fitters_for(self.dataset, self.entry.input_encoding, reach), self.entry.min_sources
            for forecast, prediction in walk_forward(domains, self.task, learn, range(len(domains))[-FOLDS:], *options):
                past = PastForecast(prediction, domains[forecast.target].y, scales.pop())
                found.setdefault(forecast.horizon, []).append(past)
        return [found[ahead] for ahead in sorted(found)]

    def _reach(self, horizon: int) -> int:
        return self.entry.reach(horizon, self.dataset.has_history)

    def _fitted(self, sources: Sequence[Domain], task: Task) -> Method:
        with blamed(self.entry.name, "fit"), borrowed_generators():
            method = self.entry.create(self.settings, self.seed, self.device)
            fit_method(method, sources, task)
        return method


def _own_forecasts(fit: Fit, sources: Sequence[Domain]) -> Forecasts:
    """None if they cannot be put back in the target's units: where each row has a scale, they must hold all rows."""
    if fit.task.is_classification:
        return []
    with blamed(fit.method.name, "give its past forecasts"):
        pairs = list(zip(own := fit.method.past_forecasts(), sources[len(sources) - len(own) :], strict=True))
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
