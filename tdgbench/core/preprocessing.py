"""Scaling and encoding, fitted on source domains alone."""

import dataclasses
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdgbench.core.data import Dataset, Domain, Task

MAX_LEVELS = 50  # indicators for one categorical column; rarer and unseen categories set none of them


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """The way from a data set's rows to what a method sees, and from its predictions back."""

    numeric: np.ndarray  # indices of the numeric columns of the flattened input
    fill: np.ndarray  # (numeric,) replaces a missing value: the median
    shift: np.ndarray  # (numeric,)
    scale: np.ndarray  # (numeric,)
    levels: np.ndarray  # (indicators, 2): a categorical column's index, and the code that sets the indicator
    classes: np.ndarray  # the data set's indices of the classes that occur in the sources
    target: np.ndarray  # (2,) mean and standard deviation of a regression target

    def inputs(self, x: np.ndarray) -> np.ndarray:
        flat = x.reshape(len(x), -1)
        numbers = flat[:, self.numeric]
        scaled = ((np.where(np.isnan(numbers), self.fill, numbers) - self.shift) / self.scale).astype(np.float32)
        if len(self.numeric) == flat.shape[1]:
            return np.ascontiguousarray(scaled.reshape(x.shape))
        return np.hstack([scaled, flat[:, self.levels[:, 0]] == self.levels[:, 1]], dtype=np.float32)

    def source(self, domain: Domain) -> Domain:
        """A source domain as a method sees it, sharing no memory with the data set."""
        if len(self.classes):
            y = np.searchsorted(self.classes, domain.y).astype(np.int64)
        else:
            y = ((domain.y - self.target[0]) / self.target[1]).astype(np.float32)
        return Domain(self.inputs(domain.x), y, float(domain.time))

    def task(self, task: Task) -> Task:
        """The task as a method sees it: the encoded input's shape, and the sources' classes."""
        encoded = len(self.numeric) != np.prod(task.input_shape)
        shape = (len(self.numeric) + len(self.levels),) if encoded else tuple(task.input_shape)
        return dataclasses.replace(task, input_shape=shape, classes=tuple(task.classes[k] for k in self.classes))

    def answers(self, prediction: np.ndarray) -> np.ndarray:
        """A method's prediction as the data set's class indices, or in the target's own units."""
        if len(self.classes):
            return self.classes[prediction.argmax(axis=1)]
        return prediction.astype(np.float64) * self.target[1] + self.target[0]


def fit_preprocessing(dataset: Dataset, sources: Sequence[Domain]) -> Preprocessing:
    x = np.concatenate([domain.x.reshape(len(domain.x), -1) for domain in sources], dtype=np.float64)
    y = np.concatenate([domain.y for domain in sources])
    numeric = np.setdiff1d(np.arange(x.shape[1]), dataset.categorical).astype(np.int64)
    levels = [(column, code) for column in dataset.categorical for code in _commonest(x[:, column])]

    numbers = x[:, numeric]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column with no value at all
        fill = np.nan_to_num(np.nanmedian(numbers, axis=0))
    np.copyto(numbers, fill, where=np.isnan(numbers))
    shift, scale = np.zeros(len(numeric)), np.ones(len(numeric))
    if dataset.scaling != "none":
        span = np.ptp(numbers, axis=0)
        standard = dataset.scaling == "standard"
        shift, scale = (numbers.mean(axis=0), numbers.std(axis=0)) if standard else (numbers.min(axis=0), span)
        # Nothing can be learned from a column that never varied, so later values of it are mapped to 0 as well.
        scale = np.where(span > 0, scale, np.inf)

    if dataset.task.is_classification:
        classes, target = np.unique(y).astype(np.int64), np.array([0.0, 1.0])
    else:
        classes, target = np.empty(0, np.int64), np.array([y.mean(), y.std() if np.ptp(y) else 1.0], np.float64)
    return Preprocessing(numeric, fill, shift, scale, np.array(levels, np.int64).reshape(-1, 2), classes, target)


def _commonest(codes: np.ndarray) -> np.ndarray:
    """Up to MAX_LEVELS codes, commonest first. Ties go by first appearance, whatever the codes' numbering."""
    values, first, counts = np.unique(codes[~np.isnan(codes)], return_index=True, return_counts=True)
    return values[np.lexsort((first, -counts))[:MAX_LEVELS]]
