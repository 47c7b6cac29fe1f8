"""The one way in which the harness calls a method: seeded, on copies, with its answers checked."""

from collections.abc import Sequence

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.core.method import Method
from tdgbench.core.seeding import one_thread, seed_everything
from tdgbench.errors import TdgError


def fit_method(method: Method, sources: Sequence[Domain], task: Task) -> None:
    copies = [Domain(domain.x.copy(), domain.y.copy(), domain.time) for domain in sources]
    with one_thread():
        seed_everything(method.seed)
        method.fit(copies, task)


def checked_prediction(method: Method, x: np.ndarray, time: float, task: Task) -> np.ndarray:
    with one_thread():
        prediction = np.asarray(method.predict(x.copy(), time))
    expected = (len(x), task.outputs) if task.is_classification else (len(x),)
    if prediction.shape != expected or prediction.dtype.kind not in "biuf":
        wanted = "class probabilities" if task.is_classification else "values"
        raise TdgError(f"predict returned {prediction.dtype} of shape {prediction.shape}; expected {expected} {wanted}")
    if bad := int((~np.isfinite(prediction)).reshape(len(x), -1).any(axis=1).sum()):
        raise TdgError(f"predict returned NaN or infinity for {bad} of {len(x)} rows")
    return prediction
