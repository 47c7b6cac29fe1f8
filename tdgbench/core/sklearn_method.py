"""Any scikit-learn estimator as a method."""

import dataclasses
import inspect
import re
import sys
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.core.method import Method
from tdgbench.core.settings import Space, setting
from tdgbench.errors import TdgError, unknown

OWN_SETTINGS: dict[str, tuple[str, tuple[float, float]]] = {
    "window": ("newest sources to fit on; 0 for all", (0, np.inf)),
    "half_life": ("periods in which a row's weight halves", (0.01, 1e9)),
}


class SklearnMethod(Method):
    estimator: ClassVar[Any]
    takes_time: ClassVar[bool]
    weight_keyword: ClassVar[str]  # of the estimator's `fit`; empty for no weights

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        from sklearn.base import clone

        parameters, weights = dict(vars(self.config)), {}
        recent = sources[-parameters.pop("window") :]
        seeds = {name: self.seed for name in self.estimator.get_params() if name.endswith("random_state")}
        x = np.concatenate([domain.x.reshape(len(domain.x), -1) for domain in recent])
        times = np.concatenate([np.full(len(domain.x), float(domain.time)) for domain in recent])
        if self.weight_keyword:
            halved = 0.5 ** ((self.position(times[-1]) - self.position(times)) / parameters.pop("half_life"))
            weights[self.weight_keyword] = halved / halved.mean()
        self.task, self.codes = task, {i: np.unique(x[~np.isnan(x[:, i]), i]) for i in task.categorical}
        self.model = clone(self.estimator).set_params(**seeds | parameters)
        self.model.fit(self._inputs(x, times), np.concatenate([domain.y for domain in recent]), **weights)

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        rows, certain = self._inputs(x.reshape(len(x), -1), np.full(len(x), time)), np.eye(self.task.outputs)
        if not self.task.is_classification:
            return np.ravel(self.model.predict(rows))
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(rows) @ certain[self.model.classes_]  # the window may lack a class
        return certain[self.model.predict(rows)]

    def _inputs(self, x: np.ndarray, times: np.ndarray) -> Any:
        if self.input_encoding == "numbers":
            return np.column_stack([x, self.position(times).astype(x.dtype)]) if self.takes_time else x
        import pandas as pd

        frame = pd.DataFrame(x).add_prefix("x")
        for column, codes in self.codes.items():
            places = pd.Index(codes).get_indexer(x[:, column])  # -1, which is missing, for an unseen category
            frame[f"x{column}"] = pd.Categorical.from_codes(places, range(len(codes)))
        return frame.assign(time=self.position(times)) if self.takes_time else frame


def from_sklearn(
    estimator: Any,
    name: str | None = None,
    *,
    window: int = 0,
    time: bool = False,
    half_life: float | None = None,
    native: bool = False,
    space: Mapping[str, Space] | None = None,
) -> type[Method]:
    """A method that fits a classifier, regressor or pipeline on the pooled sources. By default it ignores time.

    >>> from sklearn.ensemble import RandomForestClassifier
    >>> Forest = tdgbench.from_sklearn(RandomForestClassifier(), "forest", time=True, half_life=2)

    Args:
        name: By default the estimator's class name, as in `random-forest-classifier`.
        window: How many of the newest sources to fit on; 0 for all.
        time: Add a last input: the position of the row's period, with the sources at 0, 1, 2 and so on.
        half_life: Periods in which a row's `sample_weight` halves. In a pipeline the last step gets the weights.
        native: Give a pandas frame of unscaled columns, with NaN for a gap and the dtype `category` for categories.
        space: Search spaces by parameter name; `window` and a given `half_life` can have one too. These become the
            method's settings.
    """
    from sklearn.base import is_classifier, is_regressor

    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise TdgError(f"from_sklearn takes an estimator object, such as Ridge(), not {estimator!r}")
    if not (is_classifier(estimator) or is_regressor(estimator)):
        raise TdgError(f"{type(estimator).__name__} is neither a classifier nor a regressor")
    own: dict[str, Any] = {"window": window}
    if half_life is not None:
        if isinstance(half_life, bool) or not (isinstance(half_life, Real) and 0 < half_life < np.inf):
            raise TdgError(f"half_life must be a positive number of periods, or None for no weights, not {half_life!r}")
        own["half_life"] = float(half_life)
    defaults, fields = estimator.get_params() | own, []
    for key, values in (dict.fromkeys(own) | dict(space or {})).items():
        if key == "half_life" and key not in defaults:
            raise TdgError("to search half_life, also give its default, as in half_life=2")
        if key not in defaults:
            raise unknown(f"parameter of {type(estimator).__name__}", key, defaults)
        meaning, limits = OWN_SETTINGS[key] if key in own else ("a parameter of the estimator", None)
        fields.append((key, _type_of(defaults[key], values), setting(defaults[key], meaning, values, limits=limits)))
    attributes = {
        "name": name or re.sub(r"(?<=[a-z])(?=[A-Z])", "-", type(estimator).__name__).lower(),
        "tasks": ("classification" if is_classifier(estimator) else "regression",),
        "estimator": estimator,
        "takes_time": time,
        "weight_keyword": "" if half_life is None else _weight_keyword(estimator),
        "input_encoding": "native" if native else "numbers",
        "Config": dataclasses.make_dataclass("Config", fields, frozen=True),
        "__module__": sys._getframe(1).f_globals.get("__name__", "__main__"),  # so that a plug-in counts it as its own
    }
    return type("FromSklearn", (SklearnMethod,), attributes)


def _weight_keyword(estimator: Any) -> str:
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_keyword(last)}"
    parameters = inspect.signature(estimator.fit).parameters.values()
    if not any(each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in parameters):
        raise TdgError(
            f"{type(estimator).__name__} takes no sample_weight, so it cannot have a half_life; "
            "give window=N to fit it on the newest N periods"
        )
    return "sample_weight"


def _type_of(default: Any, space: Space | None) -> Any:
    """The default's, if the space shares it. scikit-learn mixes types: None or a depth, a count or a fraction."""
    if space is None:
        return type(default)
    if space.kind == "choice" or type(default) not in (int, float):
        return Any
    counts = space.kind == "around" or (max(space.values) > 1 and all(end % 1 == 0 for end in space.values))
    return type(default) if counts or type(default) is float else Any
