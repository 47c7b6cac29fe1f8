"""Whether the history leads, or the inputs do.

Anchoring y on the smoothing puts series of any size on one scale, and carries trends and seasons past the origin. But
where the inputs say more than the history, it only adds the smoothing's noise, which every method must take out again.
"""

import numpy as np

from tdgbench.core.data import Task
from tdgbench.features.history.series import Series
from tdgbench.features.steps import Sources, whole_columns

COMPARED_ROWS = 20_000
MOST_INDICATORS = 12  # of a column
# A line's error over the smoothing's, below which the inputs lead. Several series also gain a common scale.
SERIES_LEAD, PANEL_LEAD = 1.05, 0.75


def inputs_lead(sources: Sources, task: Task, series: Series, smoothed: list[np.ndarray]) -> bool:
    """`smoothed` has each source's forecasts. The smoothing knows the switches, so they do not count as inputs."""
    switches, alone = series.inputs[series.switches], len(series.keys) == 1
    if not (inputs := [i for i, column in enumerate(task.columns) if column.role == "input" and i not in switches]):
        return False
    # From many rows of one series, a method learns the hours and weekdays itself. It needs help only with the year.
    if alone and series.several_rows and not 0 < 2 * series.periods.season < len(sources):
        return True
    newer = slice(len(sources) // 2, None)
    y = np.concatenate([domain.y for domain in sources[newer]])
    rows = slice(None, None, 1 + len(y) // COMPARED_ROWS)
    smoothing = np.abs(y - np.concatenate(smoothed[newer]))[rows].mean()
    return _error_of_a_line(sources[newer], task, inputs, y, rows) < (SERIES_LEAD if alone else PANEL_LEAD) * smoothing


def _error_of_a_line(sources: Sources, task: Task, inputs: list[int], y: np.ndarray, rows: slice) -> float:
    """Of least squares on the inputs and the time, with an allowance for each weight."""
    y, times = y[rows], np.concatenate([domain.row_times for domain in sources])[rows]
    design = [np.ones((len(y), 1)), _standardised(times)]
    for index, values in zip(inputs, whole_columns(sources, inputs), strict=True):
        if task.columns[index].kind == "category":
            codes, counts = np.unique(values[rows], return_counts=True)
            design.append(values[rows, None] == codes[np.argsort(-counts)[:MOST_INDICATORS]])
        else:
            design.append(_standardised(values[rows]))
    if len(y) < 3 * (x := np.hstack(design)).shape[1]:
        return np.inf
    return float(np.abs(y - x @ np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-10)[0]).sum() / (len(y) - x.shape[1]))


def _standardised(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    return np.nan_to_num((values - known.mean()) / (known.std() or 1) if len(known) else values)[:, None]
