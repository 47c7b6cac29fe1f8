"""Categorical columns, as codes for trees or as a bounded number of inputs for networks.

Networks get an indicator for each of a column's commonest categories. A column with more categories than that also gets
each one's mean label, shrunk towards the overall mean: target encoding.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain, Task
from tdgbench.core.seeding import derived_seed
from tdgbench.features.steps import Fitted, Sources, Step, by_source, flat, whole_columns, with_x

COLUMN_INDICATORS = 50
TABLE_INDICATORS = 256  # for all columns together
MOST_MEANS = 8  # for one column: with many classes, the shares of the commonest
PRIOR_ROWS = 5  # the weight of the overall mean
FOLDS = 5
MANY_CATEGORIES = 5000  # beyond these, trees cannot afford a bin for each


@dataclass(frozen=True, eq=False)
class Codes(Step):
    """Numbers the sources' categories from 0, commonest first. Any other is NaN."""

    known: dict[int, np.ndarray]  # by column: the data set's codes, in their new order

    def task(self, task: Task) -> Task:
        columns = list(task.columns)
        for index, codes in self.known.items():
            if levels := columns[index].levels:
                columns[index] = replace(columns[index], levels=tuple(levels[int(code)] for code in codes))
        return task.with_columns(columns)

    def apply(self, rows: Domain) -> Domain:
        x = flat(rows).astype(np.result_type(rows.x, np.float32))
        for index, (ascending, new_codes) in self._lookups.items():
            x[:, index] = new_codes[places_among(ascending, x[:, index])]
        return with_x(rows, x)

    @cached_property
    def _lookups(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """For each column, its sorted codes and their new ones. The last new code is NaN, for the index -1."""
        return {index: (np.sort(codes), np.append(np.argsort(codes), np.nan)) for index, codes in self.known.items()}


def fit_codes(sources: Sources, task: Task) -> Fitted:
    known = dict(zip(task.categorical, map(_commonest_first, whole_columns(sources, task.categorical)), strict=True))
    return Codes(known).on(sources) if known else (None, sources)


@dataclass(frozen=True, eq=False)
class Indicators(Step):
    """Follows `Codes`. The other columns come first, then all the indicators, then the mean labels."""

    counts: dict[int, int]  # by column
    means: dict[int, np.ndarray]  # by column, for those with more categories than indicators: (categories, means)

    def task(self, task: Task) -> Task:
        columns = [column for index, column in enumerate(task.columns) if index not in self.counts]
        for index, count in self.counts.items():
            own = task.columns[index]
            columns += [Column(f"{own.name}={name}", role=own.role) for name in own.levels[:count] or range(count)]
        return task.with_columns([*columns, *_mean_columns(task, self.means)])

    def apply(self, rows: Domain) -> Domain:
        return self.encoded(rows, _means_of(rows, self.means))

    def encoded(self, rows: Domain, means: Iterable[np.ndarray]) -> Domain:
        x = flat(rows)
        indicators = (x[:, [index]] == np.arange(count) for index, count in self.counts.items())
        return with_x(rows, np.hstack([np.delete(x, list(self.counts), axis=1), *indicators, *means], dtype=np.float32))


def fit_indicators(sources: Sources, task: Task) -> Fitted:
    if not task.categorical:
        return None, sources
    cap = _indicator_cap((sizes := _sizes(sources, task)).values())
    means, held_out = _fit_means(sources, task, {index: size for index, size in sizes.items() if size > cap})
    step = Indicators({index: min(size, cap) for index, size in sizes.items()}, means)
    return step, [step.encoded(domain, own) for domain, *own in zip(sources, *held_out, strict=True)]


@dataclass(frozen=True, eq=False)
class MeanLabels(Step):
    """Follows `Codes`, for trees: an input with very many categories gets their mean labels beside its codes."""

    means: dict[int, np.ndarray]  # by column: (categories, means)

    def task(self, task: Task) -> Task:
        return task.with_columns([*task.columns, *_mean_columns(task, self.means)])

    def apply(self, rows: Domain) -> Domain:
        return replace(rows, x=np.hstack([flat(rows), *_means_of(rows, self.means)]))


def fit_mean_labels(sources: Sources, task: Task) -> Fitted:
    """An entity has its history instead."""
    sizes = {i: n for i, n in _sizes(sources, task).items() if n > MANY_CATEGORIES and task.columns[i].role == "input"}
    means, held_out = _fit_means(sources, task, sizes)
    joined = (replace(d, x=np.hstack([flat(d), *own])) for d, *own in zip(sources, *held_out, strict=True))
    return (MeanLabels(means), list(joined)) if sizes else (None, sources)


def _sizes(sources: Sources, task: Task) -> dict[int, int]:
    return {i: int(max(_places(flat(domain)[:, i]).max() for domain in sources)) + 1 for i in task.categorical}


def _fit_means(
    sources: Sources, task: Task, sizes: dict[int, int]
) -> tuple[dict[int, np.ndarray], list[list[np.ndarray]]]:
    """For each of these columns: its categories' means, and each source's own from other rows."""
    means, held_out = {}, []
    if sizes:
        labels = _labels_to_average(np.concatenate([domain.y for domain in sources]), len(task.classes))
        for index, places in zip(sizes, map(_places, whole_columns(sources, list(sizes))), strict=True):
            means[index] = _mean_labels(places, labels, sizes[index])
            held_out.append(by_source(_held_out_means(places, labels, sizes[index]).astype(np.float32), sources))
    return means, held_out


def _mean_columns(task: Task, means: dict[int, np.ndarray]) -> list[Column]:
    counts = ((task.columns[index], own.shape[1]) for index, own in means.items())
    return [Column(f"{own.name}: mean label {n + 1}", role=own.role) for own, count in counts for n in range(count)]


def _means_of(rows: Domain, means: dict[int, np.ndarray]) -> list[np.ndarray]:
    return [_means_at(_places(flat(rows)[:, index]), own) for index, own in means.items()]


def _places(codes: np.ndarray) -> np.ndarray:
    return np.nan_to_num(codes, nan=-1).astype(np.int64)


def _commonest_first(column: np.ndarray) -> np.ndarray:
    """A column's codes. Ties go by first appearance, whatever the codes' numbering."""
    codes, first, counts = np.unique(column[~np.isnan(column)], return_index=True, return_counts=True)
    return codes[np.lexsort((first, -counts))]


def places_among(ascending: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Return each cell's index among these sorted codes, or -1 if it is none of them."""
    if not len(ascending):
        return np.full(len(column), -1)
    places = np.minimum(ascending.searchsorted(column), len(ascending) - 1)
    return np.where(ascending[places] == column, places, -1)


def _indicator_cap(sizes: Iterable[int]) -> int:
    """The most indicators a column can have, given each column's number of categories."""
    counts = np.fromiter(sizes, np.int64)
    caps = range(COLUMN_INDICATORS, 0, -1)
    return next((cap for cap in caps if np.minimum(counts, cap).sum() <= TABLE_INDICATORS), 0)


def _labels_to_average(y: np.ndarray, classes: int) -> np.ndarray:
    """(rows, means), each with mean 0 and variance 1: the values, or indicators of all classes but one."""
    labels = y[:, None].astype(np.float64)
    if classes:
        commonest = np.argsort(-np.bincount(y, minlength=classes), kind="stable")
        labels = (labels == commonest[: min(max(classes - 1, 1), MOST_MEANS)]).astype(np.float64)
    spread = labels.std(axis=0)
    return (labels - labels.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _mean_labels(places: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """(size, means), for the categories 0 to `size` - 1."""
    sums = [np.bincount(places + 1, label, size + 1)[1:] for label in labels.T]
    return np.column_stack(sums) / (np.bincount(places + 1, minlength=size + 1)[1:, None] + PRIOR_ROWS)


def _means_at(places: np.ndarray, means: np.ndarray) -> np.ndarray:
    """An unseen category has the overall mean, 0."""
    return np.where(places[:, None] >= 0, means[places], 0)


def _held_out_means(places: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """Each row's means from the other folds' rows, or a network would learn to read a rare category's own label."""
    folds = np.random.default_rng(derived_seed(0, "folds of mean labels")).integers(FOLDS, size=len(places))
    means = np.empty(labels.shape)
    for held in (folds == fold for fold in range(FOLDS)):
        means[held] = _means_at(places[held], _mean_labels(places[~held], labels[~held], size))
    return means
