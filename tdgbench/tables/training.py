"""`fit`: one method trained on the whole of a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry, overrides_by_method
from tdgbench.catalog.registry import MethodLike, Metrics, Plugins, Registry
from tdgbench.core.fitting import fit_method, require_device
from tdgbench.core.preprocessing import prepare
from tdgbench.core.seeding import borrowed_generators
from tdgbench.errors import TdgError
from tdgbench.tables.cells import Conventions, Names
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
    metric: Metrics | None = None,
    settings: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> Model:
    """Train one method on all of a table's periods, and save it to `out` if given. See `backtest` for the options."""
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
    model = train(understanding, entry, settings or {}, seed, device, scorer.name if scorer else "")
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
    with blamed(entry.name, "fit"):
        fitted = entry.create(chosen, int(seed), device)
        with borrowed_generators():
            fit_method(fitted, sources, task)
    return Model(entry.name, schema.target, schema, preprocessing, task, fitted, plugin_file(entry))
