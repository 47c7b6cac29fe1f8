"""Finding inputs that give the target away. An exact leak stops the command, and a near one draws a warning."""

from collections.abc import Iterator, Mapping

import numpy as np

from tdgbench.core.table_spec import TableSpec
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.columns import FEW_VALUES, FEWEST_ROWS, categories_of, values_of
from tdgbench.reading.raw_table import RawTable
from tdgbench.tables.rows import Rows
from tdgbench.wording import some

SAMPLE_ROWS = 5000
RARE_CLASS_ROWS = 50_000  # A larger sample, which holds enough of a rare class.
FEWEST_OF_A_KIND = 10
NEARLY = 0.05  # Neighbours in a column differ in the target by under this share of what random rows do.
UNEXPLAINED = 0.005  # A weighted sum leaves under this share of the target's deviation.

Columns = Mapping[str, np.ndarray]


def check_leaks(table: RawTable, spec: TableSpec, rows: Rows, *, stop: bool) -> None:
    """Look at each input that is not declared as known ahead. Without `stop`, an exact leak is only a warning."""
    if len(rows.y) < FEWEST_ROWS:
        return
    rows = rows.subset(np.random.default_rng(0).choice(len(rows.y), min(len(rows.y), RARE_CLASS_ROWS), replace=False))
    inputs = {}
    for column in spec.with_role("input"):
        if column.kind in ("text", "image"):
            inputs[column.name] = table.column(column.name).isna().to_numpy(float)[rows.positions]
        elif column.kind == "date":
            inputs[column.name] = values_of(table, column)[rows.positions] - rows.times
        elif column.kind:
            inputs[column.name] = values_of(table, column)[rows.positions]
            if column.kind == "category" and not categories_of(table, column).levels[0]:
                inputs[column.name][inputs[column.name] == 0] = np.nan
    numeric = [name for name in inputs if spec.column(name).kind == "number"]
    for names, how, is_exact in _leaks(inputs, numeric, rows, spec.target.kind == "category"):
        listed = ",".join(names)
        fault = f"column {names[0]!r} gives" if len(names) == 1 else f"{some(map(repr, names), 8)} give"
        message = (
            f"{fault} the target away{how}; leave out what is not known at the time of prediction with "
            f"{option('drop', listed)}, give {option('past', listed)} to use only its earlier values, or give "
            f"{option('known', listed)} if it really is known ahead"
        )
        if is_exact and stop:
            raise TdgError(message)
        table.warn("leak", message)


def _leaks(inputs: Columns, numeric: list[str], rows: Rows, has_classes: bool) -> Iterator[tuple[list[str], str, bool]]:
    """Yield each group of columns that gives the target away, how it does, and whether it does so exactly."""
    y = rows.y
    outcomes = _unusual_outcomes(y, has_classes)
    harmless = []
    for name, values in inputs.items():
        # A column may give the target away by being empty, or only where it is filled.
        filled = np.flatnonzero(~np.isnan(values))
        views = [np.arange(len(y))]
        if FEWEST_ROWS <= len(filled) < len(y) and np.ptp(y[filled]):
            views.append(filled)
        samples = [view[:SAMPLE_ROWS] for view in views]
        if any(_nearly_determines(values[part], y[part], has_classes) for part in samples) or _marks(values, outcomes):
            if has_classes:
                yield [name], "", any(_determines_classes(values[view], y[view], name in numeric) for view in views)
            else:
                yield [name], "", _determines_values(values, rows)
        elif name in numeric:
            harmless.append(name)
    if not has_classes:
        weights = _terms_of_sum({name: inputs[name][:SAMPLE_ROWS] for name in harmless}, y[:SAMPLE_ROWS])
        is_plain_sum = np.allclose(np.abs(list(weights.values())), 1, atol=1e-3)
        if len(weights) == 1:
            yield list(weights), "", is_plain_sum
        elif weights:
            yield list(weights), ", as a sum" if is_plain_sum else ", as a weighted sum", is_plain_sum


def _nearly_determines(values: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    """Return whether rows that are neighbours in this column have all but the same target. The rows come shuffled."""

    def unevenness(labels: np.ndarray) -> float:
        steps = np.diff(labels)
        return float(np.mean(steps != 0 if has_classes else np.abs(steps)))

    return unevenness(y[np.argsort(values, kind="stable")]) < NEARLY * unevenness(y) or np.array_equal(values, y)


def _determines_classes(values: np.ndarray, y: np.ndarray, is_number: bool) -> bool:
    """Return whether each category, or each stretch of a column's numbers, holds a single class."""
    codes = np.unique(values, return_inverse=True)[1]
    order = np.lexsort((y, codes))
    changes = np.diff(y[order]) != 0
    if (changes & (np.diff(codes[order]) == 0)).any() or np.sort(np.bincount(y.astype(int)))[-2] < FEWEST_OF_A_KIND:
        return False
    return bool(not is_number or changes.sum() <= len(np.unique(y)))


def _determines_values(values: np.ndarray, rows: Rows) -> bool:
    """Return whether a column is the target, or the target in another unit or on another scale.

    A short price list also maps a column to the target, and so does time for a running total. Neither is a leak.
    """
    is_filled = ~np.isnan(values)
    values = values[is_filled]
    y = rows.y[is_filled]
    if len(y) < FEWEST_ROWS or np.array_equal(values, y):
        return len(y) >= FEWEST_ROWS
    is_monotone = _rises_with(values, y) or _rises_with(values, -y)
    follows_time = _rises_with(rows.times[is_filled], y) or _rises_with(rows.times[is_filled], -y)
    return is_monotone and len(np.unique(values)) > FEW_VALUES and not follows_time


def _rises_with(values: np.ndarray, y: np.ndarray) -> bool:
    return bool((np.diff(y[np.lexsort((y, values))]) >= 0).all())


def _unusual_outcomes(y: np.ndarray, has_classes: bool) -> np.ndarray:
    """Return a code for each row: 0 for the commonest label, and else one for its class, or 1 for any other value."""
    distinct, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if has_classes:
        return np.where(codes == counts.argmax(), 0, codes + 1)
    if counts.max() > len(y) / 2:
        return (y != distinct[counts.argmax()]).astype(np.int64)
    return np.zeros(len(y), np.int64)


def _marks(values: np.ndarray, outcomes: np.ndarray) -> bool:
    """Return whether a column leaves its usual state, such as being empty, for most rows of one outcome alone."""
    if not outcomes.any():
        return False
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    for is_marked in (codes != counts.argmax(), np.isnan(values)):
        marked = np.bincount(outcomes[is_marked], minlength=1)
        outcome = marked.argmax()
        fewest = max(FEWEST_OF_A_KIND, 0.98 * marked.sum(), (outcomes == outcome).sum() / 2)
        if outcome and marked[outcome] >= fewest:
            return True
    return False


def _terms_of_sum(columns: Columns, y: np.ndarray) -> dict[str, float]:
    """Return the weights that matter in a least-squares fit, if it leaves next to nothing unexplained."""
    names = [name for name, values in columns.items() if np.isnan(values).mean() < 0.1 and np.nanstd(values) > 0]
    if not names:
        return {}
    x = np.column_stack([columns[name] for name in names])
    is_complete = np.isfinite(x).all(axis=1)
    x = x[is_complete]
    y = y[is_complete]
    if len(y) < 5 * len(names) or not y.std():
        return {}
    deviations = np.maximum(x.std(axis=0), 1e-300)
    scaled_x = (x - x.mean(axis=0)) / deviations
    scaled_y = (y - y.mean()) / y.std()
    weights = np.linalg.lstsq(scaled_x, scaled_y, rcond=1e-8)[0]
    if (scaled_y - scaled_x @ weights).std() >= UNEXPLAINED:
        return {}
    in_units = weights * y.std() / deviations
    return {name: float(in_units[place]) for place, name in enumerate(names) if abs(weights[place]) > 0.01}
