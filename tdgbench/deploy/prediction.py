"""A model's predictions for new rows or for the coming periods, as a table."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.data import Domain
from tdgbench.core.dates import DAY, moments_of
from tdgbench.core.notes import announce
from tdgbench.deploy.copied_columns import copied_columns
from tdgbench.deploy.future import ActiveSeries, future_rows
from tdgbench.deploy.outputs import write_table
from tdgbench.deploy.scoring import (
    Predictions,
    bounds_of,
    doubts_about_bounds,
    doubts_about_horizons,
    doubts_about_rows,
    require_intervals,
    score,
)
from tdgbench.deploy.trained import RowsUnavailable, Trained
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Names, RawTable, possible_names
from tdgbench.stats.calibration import Threshold
from tdgbench.tables.declarations import Options
from tdgbench.tables.new_rows import open_new_table, unlabelled_rows
from tdgbench.tables.plain_rows import plain_rows
from tdgbench.wording import some

Columns = dict[str, Any]  # of a result, by heading


def predict_rows(
    trained: Trained,
    source: Source,
    options: Options,
    keep: Names | None,
    interval: float | None,
    threshold: float | Threshold | None,
    out: Path | None,
) -> pd.DataFrame:
    """Return the rows' time columns and answers, after any columns to `keep`."""
    _require_answers(trained, interval, threshold)
    plain = None if keep or any(options.values()) else plain_rows(source, trained.table)
    if plain:
        rows, time_cells = plain
        table = None
    else:
        table = open_new_table(source, trained.table, options, possible_names(keep))
        rows = unlabelled_rows(table, trained.table, trained.method.device)
        time_cells = _time_cells(trained, table)
    assert rows.ids is not None
    predictions = score(trained, rows, table.name if table else "the table")
    answers = _answers(trained, predictions, interval, threshold)
    columns = _before(answers, time_cells)
    spellings: dict[str, pd.Series] = {}
    warnings = [*doubts_about_rows(trained, rows), *doubts_about_horizons(trained, predictions, rows.ids)]
    if interval is not None:
        warnings += doubts_about_bounds(trained, predictions, interval)
    if table:
        copied, spellings = copied_columns(table, trained.table, keep, answers)
        columns = copied | {heading: cells for heading, cells in columns.items() if heading not in copied}
        announce(table.notes, table.warnings)
    announce([], warnings)
    result = pd.DataFrame(columns, copy=False)
    if out is not None:
        write_table(out, result, spellings)
    if isinstance(source, pd.DataFrame):
        result.index = source.index
    return result


def predict_periods(
    trained: Trained, count: int, interval: float | None, threshold: float | Threshold | None, out: Path | None
) -> pd.DataFrame:
    """Return the entity, the time and the answers of every active series' next `count` periods."""
    _require_answers(trained, interval, threshold)
    fitted = trained.table
    x, times = future_rows(_series_with_attributes(trained), fitted, count)
    predictions = score(trained, Domain(x, np.zeros(len(x)), 0.0, times), "the forecast")
    warnings = list(doubts_about_horizons(trained, predictions, np.arange(1, len(x) + 1)))
    if interval is not None:
        warnings += doubts_about_bounds(trained, predictions, interval)
    announce([], warnings)
    names = {
        column.name: np.array(column.levels, object)[x[:, place].astype(np.int64)]
        for place, column in enumerate(fitted.x_columns)
        if column.role == "entity"
    }
    if fitted.spec.time:
        moments = pd.Series(moments_of(times) if fitted.spec.is_dated else times)
        if fitted.spec.is_dated and not (times % DAY).any():
            moments = moments.dt.date
        names[fitted.spec.time[0].name if len(fitted.spec.time) == 1 else "time"] = moments
    result = pd.DataFrame(_before(_answers(trained, predictions, interval, threshold), names))
    if out is not None:
        write_table(out, result)
    return result


def _series_with_attributes(trained: Trained) -> ActiveSeries | None:
    """Return the active series. Their fixed attributes come from the file of rows, if the method reads any."""
    series = trained.series
    if series is None or not series.withheld or series.varying or trained.entry.input_encoding == "none":
        return series
    try:
        attributes = trained.private_part().attributes
    except RowsUnavailable as error:
        names = some(repr(trained.table.x_columns[place].name) for place in series.withheld)
        raise TdgError(f"a forecast needs each series' {names}, but {error}; give it a file of future rows") from None
    assert attributes is not None
    return replace(series, x=attributes)


def _require_answers(trained: Trained, interval: float | None, threshold: object) -> None:
    if interval is not None:
        require_intervals(trained, interval)
    if threshold is None:
        return
    if not isinstance(threshold, Threshold) and not (isinstance(threshold, float | np.floating) and 0 < threshold < 1):
        raise TdgError(f"{option('threshold')} takes a probability between 0 and 1, such as 0.2, not {threshold!r}")
    if trained.table.positive is None:
        raise TdgError(f"{option('threshold')} needs a model with a positive class; fit it with {option('positive')}")


def _before(answers: Columns, inputs: Columns) -> Columns:
    """Return the inputs followed by the answers. An input gives up a heading that an answer has."""
    return {f"input_{name}" if name in answers else name: cells for name, cells in inputs.items()} | answers


def _time_cells(trained: Trained, table: RawTable) -> Columns:
    columns = {}
    for column in trained.table.spec.time:
        cells = table.column(column.name, is_time=True)
        if cells.dtype.kind == "M":
            cells = cells.dt.tz_localize(None)
        columns[column.name] = pd.Series(cells.to_numpy()).infer_objects()
    return columns


def _answers(
    trained: Trained, predictions: Predictions, interval: float | None, threshold: float | Threshold | None
) -> Columns:
    classes = trained.table.classes
    outputs = predictions.outputs
    answers: Columns = {"period": predictions.periods, "prediction": outputs[:, 0]}
    if interval is not None:
        answers["lower"], answers["upper"] = bounds_of(trained, predictions, interval)
    if not classes:
        return answers
    preferences = outputs.copy()
    if threshold is not None:
        least = threshold.value if isinstance(threshold, Threshold) else threshold
        preferences[:, trained.table.positive] = np.where(outputs[:, trained.table.positive] >= least, 2, -1)
    likeliest = np.array(classes, object)[preferences.argmax(axis=1)]
    likeliest[predictions.timeless] = None
    answers["prediction"] = _typed(likeliest, trained.table.label_type)
    return answers | {f"probability_{name}": outputs[:, index] for index, name in enumerate(_headings(classes))}


def _headings(classes: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the classes as they head their probabilities, where 0.0 and 1.0 are 0 and 1."""
    are_whole = all(type(name) in (int, float) and name % 1 == 0 for name in classes)
    return tuple(map(int, classes)) if are_whole else classes


def _typed(labels: np.ndarray, label_type: dict[str, Any]) -> pd.Series:
    """Return the labels in the dtype that the target had, if that can hold them all. 1 stays 1 beside 1.5 or a gap."""
    types = set(map(type, labels))
    has_gaps = type(None) in types
    with contextlib.suppress(TypeError, ValueError, KeyError):
        if "categories" in label_type:
            return pd.Series(labels, dtype=pd.CategoricalDtype(**label_type))
        if _holds(label_type["name"], types):
            return pd.Series(labels, dtype=object).astype(label_type["name"])
    cells = pd.Series(labels, dtype=object)
    return cells if has_gaps or {int, float} <= types else cells.infer_objects()


def _holds(dtype: str, types: set[type]) -> bool:
    """Return False for the one cast that would succeed and yet lose labels: any of them to truth values."""
    return dtype != "bool" or types == {bool}
