"""Categorical columns, as codes for trees or as a bounded number of inputs for networks.

Networks get an indicator for each of a column's commonest categories. A column with more categories than that also gets
each one's mean label, shrunk towards the overall mean: target encoding.
"""

from collections.abc import Iterable

import numpy as np

from tdgbench.core.seeding import derived_seed

COLUMN_INDICATORS = 50
TABLE_INDICATORS = 256  # for all columns together
MOST_MEANS = 8  # for one column: with many classes, the shares of the commonest
PRIOR_ROWS = 5  # the weight of the overall mean
FOLDS = 5


def commonest_first(column: np.ndarray) -> np.ndarray:
    """A column's codes. Ties go by first appearance, whatever the codes' numbering."""
    codes, first, counts = np.unique(column[~np.isnan(column)], return_index=True, return_counts=True)
    return codes[np.lexsort((first, -counts))]


def places_among(codes: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Each cell's index in `codes`, or -1."""
    if not len(codes):
        return np.full(len(column), -1)
    order = np.argsort(codes)
    places = order[np.searchsorted(codes, column, sorter=order).clip(max=len(codes) - 1)]
    return np.where(codes[places] == column, places, -1)


def indicator_cap(sizes: Iterable[int]) -> int:
    """The most indicators a column can have, given each column's number of categories."""
    counts = np.fromiter(sizes, np.int64)
    caps = range(COLUMN_INDICATORS, 0, -1)
    return next((cap for cap in caps if np.minimum(counts, cap).sum() <= TABLE_INDICATORS), 0)


def labels_to_average(y: np.ndarray, classes: int) -> np.ndarray:
    """(rows, means), each with mean 0 and variance 1: the values, or indicators of all classes but one."""
    labels = y[:, None].astype(np.float64)
    if classes:
        commonest = np.argsort(-np.bincount(y, minlength=classes), kind="stable")
        labels = (labels == commonest[: min(max(classes - 1, 1), MOST_MEANS)]).astype(np.float64)
    spread = labels.std(axis=0)
    return (labels - labels.mean(axis=0)) / np.where(spread > 0, spread, 1)


def mean_labels(places: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """(size, means), for the categories 0 to `size` - 1."""
    sums = [np.bincount(places + 1, label, size + 1)[1:] for label in labels.T]
    return np.column_stack(sums) / (np.bincount(places + 1, minlength=size + 1)[1:, None] + PRIOR_ROWS)


def means_at(places: np.ndarray, means: np.ndarray) -> np.ndarray:
    """An unseen category has the overall mean, 0."""
    return np.where(places[:, None] >= 0, means[places], 0)


def held_out_means(places: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """Each row's means from the other folds' rows, or a network would learn to read a rare category's own label."""
    folds = np.random.default_rng(derived_seed(0, "folds of mean labels")).integers(FOLDS, size=len(places))
    means = np.empty(labels.shape)
    for held in (folds == fold for fold in range(FOLDS)):
        means[held] = means_at(places[held], mean_labels(places[~held], labels[~held], size))
    return means
