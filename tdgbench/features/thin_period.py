"""Thin periods, which have far fewer rows than those before them. One that has hardly begun is the usual case."""

from collections.abc import Sequence

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.features.steps import Fitted, Sources

THIN_SHARE = 0.25
RECENT = 6  # At most this many periods before a period say how many rows are usual.
FEWEST_RECENT = 3


def usual_rows(sizes: Sequence[int], index: int = -1) -> float:
    """Return the median size of the periods just before period `index`, or NaN if there are too few of them.

    `sizes` has each period's number of rows, oldest first.
    """
    recent = sizes[:index][-RECENT:]
    return float(np.median(recent)) if len(recent) >= FEWEST_RECENT else np.nan


def is_thin(sizes: Sequence[int], index: int = -1) -> bool:
    """Return whether period `index` has under a quarter of the usual rows."""
    return bool(sizes[index] < THIN_SHARE * usual_rows(sizes, index))


def join_thin_period(sources: Sources, task: Task) -> Fitted:
    """A thin last period joins the one before it, so that its rows count by their number and not as a whole period."""
    if not is_thin([len(domain.y) for domain in sources]):
        return None, sources
    return None, [*sources[:-2], Domain.joined(sources[-2:])]
