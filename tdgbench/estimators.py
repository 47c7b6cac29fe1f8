"""Any method as a scikit-learn estimator, for use in a Pipeline or a search.

>>> from sklearn.pipeline import make_pipeline
>>> from sklearn.preprocessing import StandardScaler
>>> x = np.arange(40.0).reshape(-1, 1)
>>> pipeline = make_pipeline(StandardScaler(), TemporalRegressor("constant", domains=4))
>>> pipeline.fit(x, np.arange(40) % 5 * 1.5).predict(x[:2]).round(3).tolist()
[3.0, 3.0]
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tdgbench.catalog.registry import MethodLike
from tdgbench.deploy.models import one_method
from tdgbench.deploy.scoring import score_table
from tdgbench.deploy.training import train
from tdgbench.errors import TdgError
from tdgbench.lineup import TIMELESS
from tdgbench.reading.cells import key_of
from tdgbench.reading.frames import as_pandas
from tdgbench.reading.raw_table import Conventions, split
from tdgbench.tables.datasets import TableOptions, load_table

__all__ = ["TemporalClassifier", "TemporalRegressor"]


class _TemporalEstimator(BaseEstimator):
    def __init__(
        self,
        method: MethodLike = TIMELESS,
        *,
        time: str | int | Sequence[str | int] | None = None,
        every: str | None = None,
        domains: int | None = None,
        date_order: str | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int = 0,
        device: str = "cpu",
        entity: str | Sequence[str] | None = None,
        text: str | Sequence[str] | None = None,
        image: str | Sequence[str] | None = None,
        encoder: str | Sequence[str] | None = None,
    ) -> None:
        self.method = method
        self.time = time
        self.every = every
        self.domains = domains
        self.date_order = date_order
        self.settings = settings
        self.random_state = random_state
        self.device = device
        self.entity = entity
        self.text = text
        self.image = image
        self.encoder = encoder

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any, y: np.ndarray, task: str) -> Self:
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        target = "y"
        while target in map(key_of, [*frame, *frame.index.names]):
            target += "_"
        time: Any = self.time
        if not (time is None or isinstance(time, str)):
            listed = time if np.iterable(time) else [time]
            if any(not isinstance(name, str) and not -frame.shape[1] <= name < frame.shape[1] for name in listed):
                raise TdgError(f"time={time} is not a column's position: X has {frame.shape[1]} columns")
            time = [name if isinstance(name, str) else frame.columns[name] for name in listed]
        conventions = Conventions.given(None, None, self.date_order)
        used = set(map(key_of, [*frame, *split(time), *split(self.entity)]))
        levels = [str(name) for name in frame.index.names if name is not None and key_of(name) not in used]
        roles: dict[str, Any] = {name: getattr(self, name) for name in ("entity", "text", "image", "encoder")}
        options = TableOptions(target, time, self.every, self.domains, levels, task, conventions, **roles)
        loaded = load_table(frame.assign(**{target: y}), options)
        entry = one_method(self.method)
        # An estimator is tested by its user, for whatever horizon.
        self._model = train(loaded, entry, self.settings or {}, self.random_state or 0, self.device, horizon=0)
        self.warnings_ = loaded.summary.warnings
        self.warnings_ += [
            f"{name!r} is in the index of X, and no input; use reset_index() for that" for name in levels
        ]
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "warnings_")
        table, predictions = score_table(self._model, self._frame(X, reset=False), Conventions())
        if (timeless := predictions.timeless).any():
            raise TdgError(f"row {table.cells.index[timeless][0]} of X has no time; fill it in, or leave the row out")
        for message in table.warnings:
            warnings.warn(message, stacklevel=3)
        return predictions.outputs

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
            X = as_pandas(X)
        else:
            X = check_array(X, dtype=None, ensure_all_finite="allow-nan", ensure_min_samples=2 if reset else 1)
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(list(names), axis=1)


class TemporalClassifier(ClassifierMixin, _TemporalEstimator):
    """Cuts the rows of X into periods, fits a method on them, and classifies new rows at their own times.

    X may hold text, dates and missing values. After `fit`, `warnings_` lists doubts about the columns.

    Args:
        method: A name, or a `Method` class.
        time: The column or columns of X that hold the time, by name or position. By default the order of the rows is
            the time, and new rows belong to the next period.
        every: "day", "week", "month", "quarter" or "year".
        domains: In place of `every`: this many periods, with about the same number of rows.
        settings: The method's settings, by name.
        entity: The columns of X that name a series, or "none" for no history. By default they are looked for.
        text, image, encoder: As for `tdgbench.backtest`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, indices = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has one class; a classifier needs at least two")
        return self._fit(X, indices, "classification")

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        probabilities = np.zeros((len(scores), len(self.classes_)))  # a class may have had no row with a time
        probabilities[:, list(self._model.classes)] = scores
        return probabilities

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]


class TemporalRegressor(RegressorMixin, _TemporalEstimator):
    """As `TemporalClassifier`, for a target that is a number."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float), "regression")

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[:, 0]
