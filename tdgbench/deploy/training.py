"""`fit`: one method trained on the whole of a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tdgbench.catalog.registry import MethodLike, Metrics, Plugins, Registry, listed
from tdgbench.console import say
from tdgbench.core.protocols import Horizons, Protocol
from tdgbench.deploy.metrics import metric_for_values, task_for
from tdgbench.deploy.models import Model, one_method, require_saving
from tdgbench.deploy.outputs import require_other_file
from tdgbench.deploy.trainer import Training, train
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Conventions, Names
from tdgbench.reports.importance import drivers
from tdgbench.tables.contents import Encoders
from tdgbench.tables.datasets import TableOptions, load_table
from tdgbench.wording import counted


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
    positive: Any = None,
    label_delay: int | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
    horizon: Horizons = 1,
    intervals: bool = True,
    keep_rows: bool = True,
    metric: Metrics | None = None,
    settings: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> Model:
    """Train one method on all of a table's periods, and save it to `out` if given. See `backtest` for the options.

    Args:
        horizon: The most periods ahead that the model is meant for. `predict` warns of rows beyond them.
        intervals: Test the method on the last periods, for intervals, calibration, importance and the expected error.
            For most methods that takes three further fits.
        keep_rows: Keep the table's rows in the model, for `update` and `evaluate`.

    Example:
        >>> month = np.repeat(pd.date_range("2024-01", periods=8, freq="MS"), 30)
        >>> table = pd.DataFrame({"month": month, "price": np.arange(240) % 7, "units": np.arange(240) % 7 * 2.5})
        >>> model = tdgbench.fit(table[:210], time="month", target="units", method="linear", out="model.tdg")
        >>> model.target
        'units'
    """
    ahead = Protocol.given("rolling", None, horizon).horizons[-1]
    plugins = listed(plugins)
    if out is not None:
        require_other_file(Path(out), [table, *plugins])
    conventions = Conventions.given(na_values, decimal, date_order, encoding)
    registry = Registry(plugins)
    task = task or task_for(registry, metric)
    roles = categorical, numeric, entity, text, image, encoder, positive, label_delay
    options = TableOptions(target, time, every, domains, drop, task, conventions, *roles)
    loaded = load_table(table, options)
    entry = one_method(method, plugins)
    kind = loaded.dataset.task.kind
    scorer = registry.select_metrics(metric_for_values(loaded, metric), [kind]).get(kind)
    if out is not None:
        require_saving(entry.name, entry.load())
    loaded.summary.announce()
    ahead += loaded.schema.label_delay
    training = Training(entry, settings or {}, seed, device, scorer, ahead, intervals, keep_rows)
    model = train(loaded.dataset, loaded.schema, training)
    announce(model)
    if out is not None:
        model.save(out)
    return model


def announce(model: Model) -> None:
    if model.explanation:
        say(model.explanation)
    if columns := drivers(model.importance, [own.name for own in model._schema.columns if own.role == "entity"]):
        say(f"It leans most on: {columns}.")
    if model.threshold:
        say(f"On the last periods: {model.threshold.in_words(model.positive)}")
    if model._kept:
        held = counted(len(model._kept.y), "row")
        say(f"The model holds {held} of the table, for update; {option('keep_rows', False)} leaves them out.")
