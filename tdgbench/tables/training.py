"""`fit`: one method trained on the whole of a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.registry import MethodLike, Metrics, Plugins, Registry
from tdgbench.console import say, warn
from tdgbench.core.fitting import fit_method, require_device
from tdgbench.core.method import Method
from tdgbench.core.preprocessing import prepare
from tdgbench.core.protocols import Horizons, Protocol
from tdgbench.core.seeding import borrowed_generators
from tdgbench.core.splits import Problem
from tdgbench.errors import TdgError
from tdgbench.tables.cells import Conventions, Names
from tdgbench.tables.experience import Experience, past_forecasts
from tdgbench.tables.files import Source
from tdgbench.tables.models import Model, blamed, one_method, plugin_file, require_saving
from tdgbench.tables.outputs import require_other_file
from tdgbench.tables.understanding import Question, Understanding, understand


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
    task: str | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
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
    plugins = [plugins] if isinstance(plugins, str | Path) else list(plugins)
    if out is not None:
        require_other_file(Path(out), [table, *plugins])
    question = Question(target, time, every, domains, drop, task, Conventions.given(na_values, decimal, date_order))
    understanding = understand(table, question)
    entry = one_method(method, plugins)
    kind = understanding.dataset.task.kind
    scorer = Registry(plugins).select_metrics(metric, [kind]).get(kind)
    if out is not None:
        require_saving(entry.name, entry.load())
    understanding.summary.announce()
    model = train(understanding, entry, settings or {}, seed, device, scorer.name if scorer else "", ahead, intervals)
    if model.explanation:
        say(model.explanation)
    if out is not None:
        model.save(out)
    return model


def train(
    understanding: Understanding,
    entry: MethodEntry,
    settings: Mapping[str, Any],
    seed: int,
    device: str,
    metric: str = "",
    horizon: int = 1,
    intervals: bool = False,
) -> Model:
    dataset, schema = understanding.dataset, understanding.schema
    require_device(device)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise TdgError(f"the seed must be a whole number between 0 and {2**32 - 1}, not {seed!r}")
    if reason := entry.obstacle(dataset.task, len(dataset.domains)):
        raise TdgError(f"{entry.name} cannot be fitted to this table: {reason}")
    chosen = entry.defaults(dataset.task) | overrides_by_method([entry], settings)[entry.name]
    preprocessing, sources = prepare(dataset, dataset.domains, entry.input_encoding)
    task = preprocessing.task(dataset).for_metric(metric)

    def fitted(problem: Problem) -> Method:
        with blamed(entry.name, "fit"):
            method = entry.create(chosen, int(seed), device)
            with borrowed_generators():
                fit_method(method, problem.sources, problem.task.for_metric(metric))
        return method

    method, forecasts = fitted(Problem(tuple(sources), task, {})), []
    del sources
    if intervals and not task.is_classification:
        try:
            with blamed(entry.name, "predict its table's last periods"):
                own = [(preprocessing.restored(p, 1), preprocessing.restored(y, 1)) for p, y in method.past_forecasts()]
                further = dataset, horizon, entry.input_encoding, entry.min_sources, fitted
                forecasts = [own] if own and horizon == 1 else past_forecasts(*further)
        except TdgError as error:
            warn(f"the model will give no intervals: {error}")
    experience = Experience.of(dataset, len(schema.columns), horizon, forecasts)
    return Model(entry.name, schema.target, schema, preprocessing, task, method, plugin_file(entry), experience)
