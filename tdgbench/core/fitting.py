"""The one way in which the harness calls a method: seeded, on copies, with its answers checked."""

import re
from collections.abc import Sequence

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.core.method import Method
from tdgbench.core.seeding import one_thread, seed_everything
from tdgbench.errors import TdgError


def fit_method(method: Method, sources: Sequence[Domain], task: Task) -> None:
    copies = [
        Domain(d.x.copy(), d.y.copy(), d.time, row_times(d.x, d.time, d.times) if method.uses_row_times else None)
        for d in sources
    ]
    method.source_times = [float(domain.time) for domain in sources]
    with one_thread():
        seed_everything(method.seed)
        method.fit(copies, task)


def checked_prediction(
    method: Method, x: np.ndarray, time: float, task: Task, times: np.ndarray | None = None
) -> np.ndarray:
    """`time` is the period's, and `times` has the rows' own, where they are known."""
    with one_thread():
        prediction = np.asarray(method.predict(x.copy(), row_times(x, time, times) if method.uses_row_times else time))
    expected = (len(x), task.outputs) if task.is_classification else (len(x),)
    if prediction.shape != expected or prediction.dtype.kind not in "biuf":
        wanted = "class probabilities" if task.is_classification else "values"
        raise TdgError(f"predict returned {prediction.dtype} of shape {prediction.shape}; expected {expected} {wanted}")
    if bad := int((~np.isfinite(prediction)).reshape(len(x), -1).any(axis=1).sum()):
        raise TdgError(f"predict returned NaN or infinity for {bad} of {len(x)} rows")
    return prediction


def row_times(x: np.ndarray, time: float, times: np.ndarray | None) -> np.ndarray:
    return np.full(len(x), float(time)) if times is None else times.astype(np.float64)


def require_device(device: str, *, here: bool = True) -> None:
    """Refuse an unknown device and, if the work is to be done `here`, one that this machine lacks."""
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise TdgError(f"unknown device {device!r}; choose from cpu, cuda, cuda:N")
    if device == "cpu" or not here:
        return
    import torch

    if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        found = f"finds {torch.cuda.device_count()} CUDA GPUs" if torch.version.cuda else "is built without CUDA"
        raise TdgError(f"device {device!r} is not available: torch {torch.__version__} {found}; use --device cpu")
