"""Domains, tasks and data sets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from tdgbench.errors import TdgError, unknown

Kind = Literal["classification", "regression"]
Scaling = Literal["standard", "minmax", "none"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, eq=False)
class Domain:
    """The rows of one period."""

    x: np.ndarray  # (rows, *input_shape)
    y: np.ndarray  # (rows,): values, or indices into the task's classes
    time: float  # in any unit


@dataclass(frozen=True)
class Backbone:
    """The network that all neural methods share on a data set: an extractor f, then a head g."""

    hidden: tuple[int, ...] = (128, 128)  # dense layers of f; the last is the width of z
    channels: tuple[int, ...] = ()  # for images: 3 x 3 convolutions with 2 x 2 pooling, before the dense layers
    head_hidden: tuple[int, ...] = ()  # hidden layers of g


@dataclass(frozen=True)
class Task:
    """All that a method is told about a data set."""

    kind: Kind
    input_shape: tuple[int, ...]
    classes: tuple[int | str, ...] = ()
    backbone: Backbone = Backbone()

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise unknown("task kind", self.kind, KINDS)
        if self.is_classification != bool(len(self.classes)):
            raise TdgError("a classification task lists its classes, and a regression task has none")

    @property
    def is_classification(self) -> bool:
        return self.kind == "classification"

    @property
    def outputs(self) -> int:
        """The width of a network's output: one logit a class, or one value."""
        return len(self.classes) or 1

    @property
    def metric(self) -> str:
        return "error_pct" if self.is_classification else "mae"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Domains in order of time, before scaling. Inputs may hold NaN for a missing value."""

    name: str
    domains: Sequence[Domain]
    task: Task
    scaling: Scaling = "standard"
    categorical: tuple[int, ...] = ()  # input columns that hold category codes
    label: str = ""  # the spelling in tables, if not the name
    unit: str = ""  # of a regression target

    def __post_init__(self) -> None:
        require_plain_name("data set", self.name)
        if self.scaling not in get_args(Scaling):
            raise unknown("scaling", self.scaling, get_args(Scaling))
        if len(self.domains) < 2:
            raise TdgError(f"data set {self.name!r} has {len(self.domains)} domain(s); it needs at least 2")
        if not all(earlier.time < later.time for earlier, later in pairwise(self.domains)):
            raise TdgError(f"data set {self.name!r}: the domains' times must increase")
        for index, domain in enumerate(self.domains):
            if fault := _fault(domain, self.task):
                raise TdgError(f"data set {self.name!r}, domain {index}: {fault}")


def domains_by_period(x: np.ndarray, y: np.ndarray, period: np.ndarray) -> list[Domain]:
    """One domain for each distinct value of `period`, which becomes its time. Rows keep their order."""
    return [Domain(x[period == time], y[period == time], float(time)) for time in np.unique(period)]


def require_plain_name(kind: str, name: object) -> None:
    """Names become file names and command-line words."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+-]{0,79}", name):
        raise TdgError(f"{name!r} cannot name a {kind}; use up to 80 letters, digits and the signs . + - _")


def _fault(domain: Domain, task: Task) -> str | None:
    x, y = domain.x, domain.y
    if not all(isinstance(array, np.ndarray) and array.dtype.kind in "biuf" for array in (x, y)):
        return "x and y must be NumPy arrays of numbers"
    if x.shape[1:] != tuple(task.input_shape) or y.shape != x.shape[:1]:
        return f"x has shape {x.shape} and y {y.shape}, but the task's input shape is {task.input_shape}"
    if not len(y):
        return "it has no rows"
    if np.isinf(x).any() or not np.isfinite(y).all():
        return "x holds an infinite value, or y a missing or infinite one"
    if task.is_classification and not np.isin(y, np.arange(task.outputs)).all():
        return f"y must hold indices into the task's classes, 0 to {task.outputs - 1}"
    return None
