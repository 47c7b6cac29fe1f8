"""Scaling and encoding, fitted on source domains alone."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tdgbench.core import categories
from tdgbench.core.data import Dataset, Domain, Scaling, Task
from tdgbench.core.method import Encoding
from tdgbench.core.outliers import UNBOUNDED, Bounds, ordinary_bounds

FAR_FROM_ZERO = 100  # in ranges of the column
CELLS_AT_ONCE = 2**22  # in double precision; the rest of a table stays in its own


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """The way from a data set's rows to what a method sees, and from its predictions back. It is all arrays."""

    native: np.ndarray  # (): whether the encoding is the native one, which leaves the numeric columns as they are
    numeric: np.ndarray  # indices of the columns of the flattened input that are filled and scaled
    low: np.ndarray  # (numeric,) the bounds of the ordinary values
    high: np.ndarray  # (numeric,)
    fill: np.ndarray  # (numeric,) replaces a missing value: the median
    shift: np.ndarray  # (numeric,)
    scale: np.ndarray  # (numeric,)
    levels: np.ndarray  # (levels, 2): a column's index, and a code that has an indicator or, if native, a number
    averaged: np.ndarray  # (categories, 2): likewise for the codes that have mean labels
    means: np.ndarray  # (categories, means)
    classes: np.ndarray  # the data set's indices of the classes that occur in the sources
    target: np.ndarray  # (2,) mean and standard deviation of a regression target
    double: np.ndarray = field(default_factory=lambda: np.array(False))  # (): whether native inputs need float64

    def inputs(self, x: np.ndarray) -> np.ndarray:
        flat = x.reshape(len(x), -1)
        encoded = self._native(flat) if self.native else self._numbers(flat)
        return encoded.reshape(x.shape) if self._keeps_shape(flat.shape[1]) else encoded

    def task(self, dataset: Dataset) -> Task:
        """The task as a method sees it: the encoded input's shape, and the sources' classes."""
        task = dataset.task
        shape = tuple(task.input_shape) if self._keeps_shape(int(np.prod(task.input_shape))) else (self._width,)
        return dataclasses.replace(
            task,
            input_shape=shape,
            classes=tuple(task.classes[k] for k in self.classes),
            categorical=tuple(sorted(dataset.categorical)) if self.native else (),
        )

    def restored(self, prediction: np.ndarray, classes: int) -> np.ndarray:
        """A method's prediction as probabilities of all the data set's `classes`, or in the target's own units."""
        if not len(self.classes):
            return prediction.astype(np.float64) * self.target[1] + self.target[0]
        probabilities = np.zeros((len(prediction), classes), np.result_type(prediction, np.float32))
        probabilities[:, self.classes] = prediction
        return probabilities

    def _keeps_shape(self, columns: int) -> bool:
        return bool(self.native) or len(self.numeric) == columns

    @property
    def _width(self) -> int:
        return len(self.numeric) + len(self.levels) + len(np.unique(self.averaged[:, 0])) * self.means.shape[1]

    def _native(self, flat: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # a tree takes infinity as it would the huge number
            encoded = flat.astype(np.float64 if self.double else np.float32, order="C")
        for column, own in _by_column(self.levels):
            places = categories.places_among(self.levels[own, 1], flat[:, column])
            encoded[:, column] = np.where(places < 0, np.nan, places)
        return encoded

    def _numbers(self, flat: np.ndarray) -> np.ndarray:
        """The scaled numbers, then the indicators, then the mean labels."""
        encoded, count = np.zeros((len(flat), self._width), np.float32), len(self.numeric)
        step = max(1, CELLS_AT_ONCE // flat.shape[1])
        for start in range(0, len(flat), step):
            numbers = Bounds(self.low, self.high).tamed(flat[start : start + step, self.numeric])
            filled = np.where(np.isnan(numbers), self.fill, numbers)
            encoded[start : start + step, :count] = (filled - self.shift) / self.scale
        for column, own in _by_column(self.levels):
            places = categories.places_among(self.levels[own, 1], flat[:, column])
            encoded[places >= 0, count + own[places[places >= 0]]] = 1
        means = [
            categories.means_at(categories.places_among(self.averaged[own, 1], flat[:, column]), self.means[own])
            for column, own in _by_column(self.averaged)
        ]
        if means:
            encoded[:, count + len(self.levels) :] = np.hstack(means)
        return encoded


def prepare(dataset: Dataset, sources: Sequence[Domain], encoding: Encoding) -> tuple[Preprocessing, list[Domain]]:
    """The preprocessing that `sources` call for, and these as a method sees them, sharing no memory with `dataset`."""
    flats = [domain.x.reshape(len(domain.x), -1) for domain in sources]
    classes, target, y = _labels(dataset.task, np.concatenate([domain.y for domain in sources]))
    native, categorical = encoding == "native", list(dict.fromkeys(dataset.categorical))
    numeric = np.setdiff1d(np.arange(0 if native else flats[0].shape[1]), categorical).astype(np.int64)
    statistics = np.array([_statistics(column, dataset.scaling) for column in _columns(flats, numeric)]).reshape(-1, 5)

    codes = dict(zip(categorical, map(categories.commonest_first, _columns(flats, categorical)), strict=True))
    cap = None if native else categories.indicator_cap(map(len, codes.values()))
    many = {column: own for column, own in codes.items() if cap is not None and len(own) > cap}
    labels = categories.labels_to_average(y, len(classes)) if many else np.empty((0, 0))
    means, held_out = [np.empty((0, labels.shape[1]))], []
    for own, column in zip(many.values(), _columns(flats, list(many)), strict=True):
        places = categories.places_among(own, column)
        means.append(categories.mean_labels(places, labels, len(own)))
        held_out.append(categories.held_out_means(places, labels, len(own)).astype(np.float32))

    # A column that is empty in every source still needs a level, so that its later codes count as unseen.
    levels = {column: own[:cap] if len(own) or not native else np.array([np.nan]) for column, own in codes.items()}
    low, high, fill, shift, scale = statistics.T.copy()
    preprocessing = Preprocessing(
        *(np.array(native), numeric, low, high, fill, shift, scale),
        *(_pairs(levels), _pairs(many), np.vstack(means), classes, target),
        np.array(native and _needs_double(flats)),
    )
    prepared, start = [], 0
    for domain in sources:
        x, rows = preprocessing.inputs(domain.x), slice(start, start := start + len(domain.y))
        if held_out:
            x[:, len(numeric) + len(preprocessing.levels) :] = np.hstack([block[rows] for block in held_out])
        prepared.append(Domain(x, y[rows], float(domain.time), domain.times))
    return preprocessing, prepared


def _labels(task: Task, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes that occur, a regression target's mean and deviation, and y as a method sees it."""
    if task.is_classification:
        classes, indices = np.unique(y, return_inverse=True)
        return classes.astype(np.int64), np.array([0.0, 1.0]), indices.astype(np.int64)
    y = ordinary_bounds(y).tamed(y)
    target = np.array([y.mean(), y.std() if np.ptp(y) else 1.0], np.float64)
    return np.empty(0, np.int64), target, ((y - target[0]) / target[1]).astype(np.float32)


def _columns(flats: Sequence[np.ndarray], indices: Sequence[int] | np.ndarray) -> Iterator[np.ndarray]:
    """Each of these columns over all the domains, gathered a few at a time."""
    step = max(1, CELLS_AT_ONCE // sum(map(len, flats)))
    for start in range(0, len(indices), step):
        block = np.concatenate([flat[:, indices[start : start + step]] for flat in flats], dtype=np.float64)
        yield from np.ascontiguousarray(block.T)


def _statistics(column: np.ndarray, scaling: Scaling) -> tuple[float, ...]:
    """Low, high, fill, shift and scale."""
    bounds = UNBOUNDED if scaling == "none" else ordinary_bounds(column)
    missing = np.isnan(column := bounds.tamed(column))
    fill = 0.0 if missing.all() else float(np.median(column[~missing]))
    column = np.where(missing, fill, column)
    shift, scale = 0.0, 1.0
    if scaling != "none":
        shift, scale = (column.mean(), column.std()) if scaling == "standard" else (column.min(), np.ptp(column))
        # Nothing can be learned from a column that never varied, so later values of it are mapped to 0 as well.
        scale = scale if np.ptp(column) else np.inf
    return float(bounds.low), float(bounds.high), fill, shift, scale


def _needs_double(flats: Sequence[np.ndarray]) -> bool:
    """Single precision halves the memory, but blurs a column that lies far from zero, such as Unix times."""
    low, high = (pick.reduce([pick.reduce(flat) for flat in flats]).astype(np.float64) for pick in (np.fmin, np.fmax))
    size = np.maximum(np.abs(low), np.abs(high))
    return bool(((size > FAR_FROM_ZERO * (high - low)) & (high > low) | (size > 2**24)).any())


def _pairs(codes: dict[int, np.ndarray]) -> np.ndarray:
    blocks = [np.column_stack([np.full(len(own), column), own]) for column, own in codes.items()]
    return np.vstack([np.empty((0, 2)), *blocks])


def _by_column(pairs: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each column's index, and which of the pairs are its own."""
    for first in np.sort(np.unique(pairs[:, 0], return_index=True)[1]):
        yield int(pairs[first, 0]), np.flatnonzero(pairs[:, 0] == pairs[first, 0])
