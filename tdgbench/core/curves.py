"""Training curves: the values that a method logs while it fits."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tdgbench.errors import TdgError

MOST_CURVES = 20
MOST_POINTS = 200
DIGITS = 5

Logged = dict[str, list[float]]  # Every value of each curve, by the curve's name.
Curves = dict[str, dict[str, list[int | float | None]]]  # Each curve's "steps" and "values", as a record holds them.

# The fits of one process take turns, so the innermost recording is that of the fit in progress.
_RECORDINGS: list[Logged] = []


def log(name: str, value: Any) -> None:
    """Add the next value to a curve of the fit in progress. It does nothing where no run is being recorded."""
    if not _RECORDINGS:
        return
    logged = _RECORDINGS[-1]
    if name not in logged:
        _require_new_name(name, logged)
    try:
        number = float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        found = f"an array of shape {tuple(value.shape)}" if hasattr(value, "shape") else repr(value)
        raise TdgError(f"the curve {name!r} takes one number at a time, not {found}") from None
    logged.setdefault(name, []).append(number)


def log_again(logged: Logged) -> None:
    """Add the values of an earlier recording to the fit in progress."""
    for name, values in logged.items():
        for value in values:
            log(name, value)


@contextlib.contextmanager
def recording(logged: Logged) -> Iterator[None]:
    """Collect into `logged` what is logged in this context."""
    _RECORDINGS.append(logged)
    try:
        yield
    finally:
        _RECORDINGS.pop()


def thinned(logged: Logged) -> Curves:
    """Return each curve with at most `MOST_POINTS` points, each the mean of a stretch of consecutive values.

    A point's step is the number of values logged up to the end of its stretch. NaN and infinity become None.
    """
    curves: Curves = {}
    for name, values in logged.items():
        size = math.ceil(len(values) / MOST_POINTS)  # Stretches of unequal size would look unequally noisy.
        stretches = np.split(np.asarray(values), range(size, len(values), size))
        with np.errstate(invalid="ignore", over="ignore"):
            means = [float(f"{stretch.mean():.{DIGITS}g}") for stretch in stretches]
        curves[name] = {
            "steps": np.cumsum([len(stretch) for stretch in stretches]).tolist(),
            "values": [mean if math.isfinite(mean) else None for mean in means],
        }
    return curves


def _require_new_name(name: object, logged: Logged) -> None:
    if not isinstance(name, str):
        raise TdgError(f'log takes the name of a curve and then a value, as in log("loss", loss), not {name!r}')
    if len(logged) >= MOST_CURVES:
        raise TdgError(f"a fit can log {MOST_CURVES} curves, and {name!r} is one more; keep one name for all the steps")
