"""Checks on a prediction that was made outside the harness."""

import math
import numbers
from typing import Any

import numpy as np

from tdgbench.core.data import Task
from tdgbench.errors import TdgError
from tdgbench.wording import counted

SHOWN_IDS = 3
SUM_TOLERANCE = 0.01  # lets through probabilities that were stored in half precision, or with three decimals


def checked_submission(prediction: Any, ids: Any, expected: np.ndarray, task: Task) -> np.ndarray:
    """The prediction as an array, for the rows whose ids are `expected`."""
    _require_rows(_numbers(ids, "ids"), expected)
    values, rows = _numbers(prediction, "the prediction"), len(expected)
    if not task.is_classification and values.shape == (rows, 1):
        values = values[:, 0]
    if values.shape != (shape := (rows, task.outputs) if task.is_classification else (rows,)):
        wanted = "a probability for each row and class" if task.is_classification else "one value for each row"
        is_labels = task.is_classification and values.shape == (rows,)
        hint = f"; for class indices, submit np.eye({task.outputs})[indices]" * is_labels
        raise TdgError(f"it has the shape {values.shape}, and needs {shape}: {wanted}{hint}")
    _require_frame_order(prediction, expected, task)
    _refuse_rows(expected[~np.isfinite(values).reshape(rows, -1).all(axis=1)], "it holds NaN or infinity")
    if task.is_classification:
        is_unsound = (values < 0).any(axis=1) | (np.abs(values.sum(axis=1) - 1) > SUM_TOLERANCE)
        _refuse_rows(expected[is_unsound], "the probabilities are negative or do not sum to 1")
    return values


def checked_seconds(seconds: object) -> float | None:
    if seconds is None:
        return None
    if not (isinstance(seconds, numbers.Real) and 0 <= float(seconds) < math.inf):
        raise TdgError(f"seconds must be a number, at least 0, not {seconds!r}")
    return float(seconds)


def _numbers(given: Any, what: str) -> np.ndarray:
    try:
        array = np.array(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TdgError(f"{what} cannot be read as a NumPy array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise TdgError(f"{what} must hold numbers, not {array.dtype}")
    return array if what == "ids" or array.dtype == np.float32 else array.astype(np.float64)


def _require_rows(ids: np.ndarray, expected: np.ndarray) -> None:
    if ids.ndim != 1:
        raise TdgError(f"ids has the shape {ids.shape}, and needs {expected.shape}")
    _refuse_rows(np.setdiff1d(expected, ids), "nothing was predicted")
    _refuse_rows(np.setdiff1d(ids, expected), "this target has no place")
    distinct, counts = np.unique(ids, return_counts=True)
    if len(ids) != len(expected):
        _refuse_rows(distinct[counts > 1], "there are several predictions")
    if not np.array_equal(ids, expected):
        raise TdgError("its rows are in another order than target.ids; sort them by id into that order")


def _require_frame_order(prediction: Any, expected: np.ndarray, task: Task) -> None:
    """A pandas object shows by its labels if it was sorted, whatever ids came with it."""
    if not hasattr(prediction, "iloc"):
        return
    if any(_is_shuffled(list(prediction.index), list(order)) for order in (expected, range(len(expected)))):
        raise TdgError("its index shows that its rows are in another order than target.ids")
    columns = list(getattr(prediction, "columns", ()))
    if columns != list(task.classes) and any(
        _is_shuffled(columns, list(o)) for o in (task.classes, range(task.outputs))
    ):
        raise TdgError(f"its columns are in another order than the classes, {list(task.classes)}")


def _is_shuffled(labels: list[Any], order: list[Any]) -> bool:
    return labels != order and set(labels) == set(order)


def _refuse_rows(ids: np.ndarray, fault: str) -> None:
    if len(ids):
        shown = ", ".join(map(str, ids[:SHOWN_IDS].tolist())) + ", …" * (len(ids) > SHOWN_IDS)
        raise TdgError(f"{fault} for {counted(len(ids), 'row')} (id {shown})")
