"""Any scikit-learn estimator as a method."""

import dataclasses
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.core.method import Method
from tdgbench.core.settings import Space, setting
from tdgbench.errors import TdgError, unknown


class SklearnMethod(Method):
    estimator: ClassVar[Any]

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        from sklearn.base import clone

        parameters = dict(vars(self.config))
        recent = sources[-parameters.pop("window") :]
        seeds = {name: self.seed for name in self.estimator.get_params() if name.endswith("random_state")}
        x = np.concatenate([domain.x.reshape(len(domain.x), -1) for domain in recent])
        self.model = clone(self.estimator).set_params(**seeds | parameters)
        self.model.fit(x, np.concatenate([domain.y for domain in recent]))
        self.task = task

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        x, certain = x.reshape(len(x), -1), np.eye(self.task.outputs)
        if not self.task.is_classification:
            return np.ravel(self.model.predict(x))
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(x) @ certain[self.model.classes_]  # the window may lack a class
        return certain[self.model.predict(x)]


def from_sklearn(
    estimator: Any, name: str | None = None, *, window: int = 0, space: Mapping[str, Space] | None = None
) -> type[Method]:
    """A method that fits a classifier, regressor or pipeline on the pooled sources. It ignores time.

    >>> from sklearn.ensemble import RandomForestClassifier
    >>> Forest = from_sklearn(RandomForestClassifier(), "forest")

    Args:
        name: By default the estimator's class name, as in `random-forest-classifier`.
        window: How many of the newest sources to fit on; 0 for all.
        space: Search spaces by parameter name; `window` can have one too. These become the method's settings.
    """
    from sklearn.base import is_classifier, is_regressor

    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise TdgError(f"from_sklearn takes an estimator object, such as Ridge(), not {estimator!r}")
    if not (is_classifier(estimator) or is_regressor(estimator)):
        raise TdgError(f"{type(estimator).__name__} is neither a classifier nor a regressor")
    defaults = estimator.get_params() | {"window": window}
    fields = []
    for key, values in ({"window": None} | dict(space or {})).items():
        if key not in defaults:
            raise unknown(f"parameter of {type(estimator).__name__}", key, defaults)
        kind = _type_of(defaults[key], values)
        meaning = "newest sources to fit on; 0 for all" if key == "window" else "a parameter of the estimator"
        fields.append(
            (key, kind, setting(defaults[key], meaning, values, limits=(0, np.inf) if key == "window" else None))
        )
    attributes = {
        "name": name or re.sub(r"(?<=[a-z])(?=[A-Z])", "-", type(estimator).__name__).lower(),
        "tasks": ("classification" if is_classifier(estimator) else "regression",),
        "estimator": estimator,
        "Config": dataclasses.make_dataclass("Config", fields, frozen=True),
        "__module__": sys._getframe(1).f_globals.get("__name__", "__main__"),  # so that a plug-in counts it as its own
    }
    return type("FromSklearn", (SklearnMethod,), attributes)


def _type_of(default: Any, space: Space | None) -> Any:
    """The default's, if the space shares it. scikit-learn mixes types: None or a depth, a count or a fraction."""
    if space is None:
        return type(default)
    if space.kind == "choice" or type(default) not in (int, float):
        return Any
    counts = space.kind == "around" or (max(space.values) > 1 and all(end % 1 == 0 for end in space.values))
    return type(default) if counts or type(default) is float else Any
