"""What to train for and to judge by, where the usual metric would reward a model that is of no use."""

from collections.abc import Sequence

import numpy as np

from tdgbench.catalog.registry import Metrics, Registry
from tdgbench.core.data import Dataset
from tdgbench.metrics import METRICS, Metric
from tdgbench.options import option
from tdgbench.tables.datasets import LoadedTable

RARE_CLASS = 0.1  # of an even share
RARE_METRIC = "auc"
MOSTLY_ZERO = 0.5  # of the rows
ZEROS_METRIC = "rmse"


def task_for(registry: Registry, metric: Metrics | None) -> str | None:
    """A metric for values alone says that a few whole numbers are counts, and not classes."""
    named = registry.metrics_named(metric)
    return "regression" if named and all(own.tasks == ("regression",) for own in named) else None


def metric_for_values(loaded: LoadedTable, asked: Metrics | None) -> Metrics | None:
    """The absolute error is least at the median, which for an intermittent series is 0 whatever its total."""
    share = float(np.mean(np.concatenate([domain.y for domain in loaded.dataset.domains]) == 0))
    if loaded.dataset.task.classes or share <= MOSTLY_ZERO or asked not in (None, "mae"):
        return asked
    cure = f"try {option('metric', ZEROS_METRIC)}" if asked else "the squared error is used, which gets totals right"
    loaded.summary.warnings.append(
        f"{share:.0%} of the target's values are 0, and the absolute error favours a model that predicts nothing; "
        f"{cure}"
    )
    return asked or ZEROS_METRIC


def metric_for_classes(loaded: LoadedTable, tested: Sequence[int], asked: Metrics | None) -> Metrics | None:
    """The error rate hardly changes if a rare class is never found."""
    dataset = loaded.dataset
    if not (classes := dataset.task.classes):
        return asked
    counts = np.array([np.bincount(domain.y, minlength=len(classes)) for domain in dataset.domains])
    shares = counts.sum(axis=0) / counts.sum()
    # Of many classes some are always small, and a stray label is no class to steer by.
    rare = (shares < RARE_CLASS / len(classes)) & (counts[tested].sum(axis=0) >= (1 if len(classes) == 2 else 10))
    if not rare.any() or asked not in (None, "error_pct"):
        return asked
    rarest = int(np.where(rare, shares, np.inf).argmin())
    cure = f"try {option('metric', RARE_METRIC)}" if asked else "methods are judged by AUC, which sees it"
    loaded.summary.warnings.append(
        f"class {classes[rarest]!r} is rare, with {100 * shares[rarest]:.2g}% of the rows, and a model that misses "
        f"it has a fine error rate; {cure}"
    )
    return asked or RARE_METRIC


def judging_metric(dataset: Dataset, trained_for: Metric | None) -> Metric:
    """Of a model's importance and expected error: what it was trained for, or else as a backtest would choose."""
    if trained_for:
        return trained_for
    y = np.concatenate([domain.y for domain in dataset.domains])
    is_rare = dataset.positive is not None and np.mean(y == dataset.positive) < RARE_CLASS / dataset.task.outputs
    return METRICS[RARE_METRIC if is_rare else dataset.task.metric]
