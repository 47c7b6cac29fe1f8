"""Any method as a scikit-learn estimator, for use in a Pipeline or a search.

>>> from sklearn.pipeline import make_pipeline
>>> from sklearn.preprocessing import StandardScaler
>>> from tdgbench.estimators import TemporalRegressor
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

from tdgbench.catalog.registry import MethodLike, Metrics, Registry
from tdgbench.core.data import Kind
from tdgbench.deploy.evaluation import Evaluation, evaluate
from tdgbench.deploy.metrics import metric_for_values
from tdgbench.deploy.models import Model, one_method
from tdgbench.deploy.scoring import Predictions, bounds_of, require_intervals, score_table
from tdgbench.deploy.trainer import Training, train
from tdgbench.deploy.updating import with_new_rows
from tdgbench.errors import TdgError
from tdgbench.lineup import ESTIMATOR_METHOD
from tdgbench.reading.cells import key_of, tidy
from tdgbench.reading.frames import as_pandas
from tdgbench.reading.raw_table import Conventions, split
from tdgbench.stats.calibration import Threshold
from tdgbench.tables.datasets import TableOptions, load_table

__all__ = ["TemporalClassifier", "TemporalRegressor"]


class _TemporalEstimator(BaseEstimator):
    model_: Model

    def __init__(
        self,
        method: MethodLike = ESTIMATOR_METHOD,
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
        metric: Metrics | None = None,
        positive: Any = None,
        label_delay: int | None = None,
        intervals: bool = True,
        keep_rows: bool = True,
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
        self.metric = metric
        self.positive = positive
        self.label_delay = label_delay
        self.intervals = intervals
        self.keep_rows = keep_rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def evaluate(self, X: Any, y: Any) -> Evaluation:
        """How it does on labelled rows from later periods, as `tdgbench.evaluate` tells."""
        return evaluate(self.model_, self._labelled(X, y))

    def update(self, X: Any, y: Any) -> Self:
        """Learn from further rows too, as `tdgbench.update` does."""
        self.model_, table = with_new_rows(self.model_, self._labelled(X, y), Conventions(), None, Registry())
        self._warn(table.warnings)
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """For each column of X, `model_.importance`; 0 for one that is no input."""
        if not (importance := {key_of(name): own for name, own in self.model_.importance.items()}):
            raise AttributeError("feature_importances_ needs intervals=True, and a period to test on")
        time = [column.name for column in self.model_._schema.time_columns]
        importance |= dict.fromkeys(map(key_of, time), importance.get(key_of(" and ".join(time)), 0.0))
        return np.array([importance.get(key_of(tidy(name)), 0.0) for name in self._names])

    def _labelled(self, X: Any, y: Any) -> pd.DataFrame:
        check_is_fitted(self)
        check_consistent_length(frame := self._frame(X, reset=False), y)
        return frame.assign(**{self.model_.target: self._cells(column_or_1d(y))})

    def _cells(self, y: np.ndarray) -> np.ndarray:
        """The labels as the model's table has them."""
        return y

    def _warn(self, messages: list[str]) -> None:
        self.warnings_ = messages
        for message in messages:
            warnings.warn(message, stacklevel=4)

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)]))

    def _fit(self, X: Any, y: np.ndarray, task: Kind) -> Self:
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
        names = ("entity", "text", "image", "encoder", "positive", "label_delay")
        roles: dict[str, Any] = {name: getattr(self, name) for name in names}
        if self.positive is not None:
            roles["positive"] = self._cells(np.array([self.positive]))[0]
        options = TableOptions(target, time, self.every, self.domains, levels, task, conventions, **roles)
        loaded = load_table(frame.assign(**{target: self._cells(y)}), options)
        metric = Registry().select_metrics(metric_for_values(loaded, self.metric), [task]).get(task)
        unused = [f"{name!r} is in the index of X, and no input; use reset_index() for that" for name in levels]
        self._warn([*loaded.summary.warnings, *unused])
        # An estimator is tested by its user, for whatever horizon.
        how = self.settings or {}, self.random_state or 0, self.device, metric, 0, self.intervals, self.keep_rows
        self.model_ = train(loaded.dataset, loaded.schema, Training(one_method(self.method), *how))
        return self

    def _predictions(self, X: Any) -> Predictions:
        check_is_fitted(self, "model_")
        table, predictions = score_table(self.model_, self._frame(X, reset=False), Conventions())
        if (timeless := predictions.timeless).any():
            raise TdgError(f"row {table.cells.index[timeless][0]} of X has no time; fill it in, or leave the row out")
        for message in table.warnings:
            warnings.warn(message, stacklevel=3)
        return predictions

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
            X = as_pandas(X)
        else:
            X = check_array(X, dtype=None, ensure_all_finite="allow-nan", ensure_min_samples=2 if reset else 1)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return pd.DataFrame(X).set_axis(self._names, axis=1)


class TemporalClassifier(ClassifierMixin, _TemporalEstimator):
    """Cuts the rows of X into periods, fits a method on them, and classifies new rows at their own times.

    X may hold text, dates and missing values. After `fit`, `model_` is the `tdgbench.Model`, and `warnings_` lists
    the doubts about the columns that it warned of.

    Args:
        method: A name, or a `Method` class.
        time: The column or columns of X that hold the time, by name or position. By default the order of the rows is
            the time, and new rows belong to the next period.
        every: "day", "week", "month", "quarter" or "year".
        domains: In place of `every`: this many periods, with about the same number of rows.
        settings: The method's settings, by name.
        entity: The columns of X that name a series, or "none" for no history. By default they are looked for.
        text, image, encoder, metric, positive, label_delay, intervals, keep_rows: As for `tdgbench.fit`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, self._cell_of = np.unique(y), dict[Any, str]()
        self._cells(self.classes_)
        if len(self.classes_) < 2:
            raise ValueError("y has one class; a classifier needs at least two")
        return self._fit(X, y, "classification")

    def update(self, X: Any, y: Any) -> Self:
        super().update(X, y)
        self.classes_ = np.union1d(self.classes_, column_or_1d(y))
        return self

    @property
    def threshold_(self) -> Threshold | None:
        """The suggested one for the positive class's probability."""
        return self.model_.threshold

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._predictions(X).outputs
        probabilities = np.zeros((len(scores), len(self.classes_)))  # a class may have had no row with a time
        cells = self._cells(self.classes_).tolist()
        probabilities[:, [cells.index(name) for name in self.model_.classes]] = scores
        return probabilities

    def _cells(self, y: np.ndarray) -> np.ndarray:
        """As text, and numbered where a table's reader would take two classes for one."""
        labels, places = np.unique(y, return_inverse=True)
        for label in (label for label in labels.tolist() if label not in self._cell_of):
            cell = tidy(str(label)) or ""
            is_taken = key_of(cell) in ("", *map(key_of, self._cell_of.values()))
            self._cell_of[label] = f"{cell} ({len(self._cell_of)})".strip() if is_taken else cell
        return np.array([self._cell_of[label] for label in labels.tolist()], object)[places]

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]


class TemporalRegressor(RegressorMixin, _TemporalEstimator):
    """As `TemporalClassifier`, for a target that is a number."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float), "regression")

    def predict(self, X: Any) -> np.ndarray:
        return self._predictions(X).answers

    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """(rows, 2) lower and upper bounds, between which this share of the true values should lie."""
        predictions = self._predictions(X)
        require_intervals(self.model_, level)
        return bounds_of(self.model_, predictions, level).T
