"""`predict`: a model's predictions for new rows, as a table."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.catalog.registry import Plugins, listed
from tdgbench.console import warn
from tdgbench.core.data import Domain
from tdgbench.core.dates import DAY, moments_of
from tdgbench.deploy.future import future_rows
from tdgbench.deploy.kept import with_kept
from tdgbench.deploy.models import Model, files_of, opened
from tdgbench.deploy.outputs import format_of, require_other_file, write_table
from tdgbench.deploy.scoring import Predictions, bounds_of, require_intervals, score, score_table
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Conventions, Names, RawTable, possible_names
from tdgbench.tables.contents import Encoders
from tdgbench.wording import counted


def predict(
    model: Model | str | Path,
    table: Source | None = None,
    *,
    periods: int | None = None,
    out: str | Path | None = None,
    interval: float | None = None,
    threshold: float | None = None,
    keep: Names | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    encoder: Encoders | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> pd.DataFrame:
    """Score each row of `table` at its own period, and write the result to `out` if given.

    The result has the table's rows in their order: their time columns, `period`, `prediction` and, for classes,
    `probability_CLASS`. The table is read as `fit` read its own, so the reading options are seldom needed.
    `out` is written in the format that its name says, by default CSV; "-" is standard output.

    Args:
        table: A file, a frame, or one row as a dictionary or a pandas Series.
        periods: In place of a table: predict every live series' next periods, this many of them.
        interval: For a regression, add `lower` and `upper`, between which this share of the true values should lie.
        threshold: Predict the positive class from this probability on, and else the likeliest of the others.
        keep: Columns to copy into the result, such as an identifier.
        encoder: Where the model's encoder is now, if it has moved. Any other encoder is refused.

    Example:
        >>> month = np.repeat(pd.date_range("2024-01", periods=8, freq="MS"), 30)
        >>> table = pd.DataFrame({"month": month, "price": np.arange(240) % 7, "units": np.arange(240) % 7 * 2.5})
        >>> model = tdgbench.fit(table[:210], time="month", target="units", method="linear", out="model.tdg")
        >>> tdgbench.predict(model, {"month": "2024-08-01", "price": 4}).prediction.round().tolist()
        [10.0]
    """
    if (table is None) == (periods is None):
        raise TdgError(f"give either a table of new rows or {option('periods')}")
    if keep and table is None:
        raise TdgError(f"{option('keep')} copies a table's columns, and {option('periods')} takes no table")
    plugins = listed(plugins)
    if out is not None:
        require_other_file(Path(out), [table, *plugins, *files_of(model)])
        format_of(Path(out))
    model = opened(model, encoder, plugins, device)
    if interval is not None:
        require_intervals(model, interval)
    if threshold is not None:
        _require_threshold(model, threshold)
    if periods is not None:
        result = _forecast(model, periods, interval, threshold)
        if out is not None:
            write_table(Path(out), result)
        return result
    conventions = Conventions.given(na_values, decimal, date_order, encoding)
    rows, predictions = score_table(model, table, conventions, possible_names(keep))
    answers = _with_times(_answers(model, predictions, interval, threshold), model, rows)
    result, spelt = with_kept(answers, model, rows, keep)
    rows.announce()
    if out is not None:
        write_table(Path(out), result, spelt)
    return result.set_axis(table.index if isinstance(table, pd.DataFrame) else range(len(result)))


def _forecast(model: Model, count: int, interval: float | None, threshold: float | None) -> pd.DataFrame:
    schema = model._schema
    x, times = future_rows(model._live, schema, count)
    result = _answers(model, score(model, Domain(x, np.zeros(len(x)), 0.0, times), "the forecast"), interval, threshold)
    if interval is not None and count > model._horizon:
        warn(
            f"the intervals were measured {counted(model._horizon, 'period')} ahead, and are too narrow further on; "
            f"fit the model with {option('horizon', count)}"
        )
    entity = [(place, column) for place, column in enumerate(schema.columns) if column.role == "entity"]
    own = {column.name: np.array(column.levels, object)[x[:, place].astype(int)] for place, column in entity}
    if parts := schema.layout.timeline.parts:
        moments = pd.Series(moments_of(times) if schema.periods.calendar else times)
        own[parts[0].name if len(parts) == 1 else "time"] = (
            moments.dt.date if schema.periods.calendar and not (times % DAY).any() else moments
        )
    return pd.DataFrame(
        {f"input_{name}" if name in result else name: cells for name, cells in own.items()}, result.index
    ).join(result)


def _require_threshold(model: Model, value: object) -> None:
    if not isinstance(value, float | np.floating) or not 0 < value < 1:
        raise TdgError(f"{option('threshold')} takes a probability between 0 and 1, such as 0.2, not {value!r}")
    if model._schema.positive is None:
        raise TdgError(f"{option('threshold')} needs a model with a positive class; fit it with {option('positive')}")


def _with_times(result: pd.DataFrame, model: Model, table: RawTable) -> pd.DataFrame:
    echoed = {}
    for part in model._schema.layout.timeline.parts:
        cells = table.column(part.name, is_time=True)
        cells = cells.dt.tz_localize(None) if cells.dtype.kind == "M" else cells
        echoed[f"input_{part.name}" if part.name in result else part.name] = cells.to_numpy()
    for place, (name, cells) in enumerate(echoed.items()):
        result.insert(place, name, pd.Series(cells).infer_objects() if cells.dtype == object else cells)
    return result


def _answers(model: Model, predictions: Predictions, interval: float | None, threshold: float | None) -> pd.DataFrame:
    outputs = predictions.outputs
    result = pd.DataFrame({"period": predictions.periods, "prediction": outputs[:, 0]}).infer_objects()
    if interval is not None:
        result["lower"], result["upper"] = bounds_of(model, predictions, interval)
    if not model.classes:
        return result
    leaning = outputs.copy()
    if threshold is not None:
        leaning[:, model._schema.positive] = np.where(outputs[:, model._schema.positive] >= threshold, 2, -1)
    likeliest = np.where(predictions.timeless, None, np.array(model.classes, object)[leaning.argmax(axis=1)])
    result["prediction"] = _typed(pd.Series(likeliest, dtype=object), model._schema.label_type)
    return result.join(pd.DataFrame(outputs, columns=[f"probability_{name}" for name in _headings(model.classes)]))


def _headings(classes: tuple[Any, ...]) -> tuple[Any, ...]:
    """The classes 0.0 and 1.0 head their probabilities as 0 and 1."""
    whole = all(isinstance(label, int | float) and not isinstance(label, bool) and label % 1 == 0 for label in classes)
    return tuple(map(int, classes)) if whole else classes


def _typed(labels: pd.Series, label_type: dict[str, Any]) -> pd.Series:
    """In the dtype that the target had, if that can hold them all; 1 stays 1 beside 1.5 or a gap."""
    with contextlib.suppress(TypeError, ValueError, KeyError):
        if "categories" in label_type:
            return labels.astype(pd.CategoricalDtype(**label_type))
        if label_type["name"] != "bool" or labels.notna().all():
            return labels.astype(label_type["name"])
    return labels if labels.isna().any() or {int, float} <= set(map(type, labels)) else labels.infer_objects()
