"""A last period that has hardly begun must not pass for a whole one."""

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.features.steps import Fitted, Sources

THIN = 0.25  # of the rows of a usual period
RECENT = 6  # periods, which say what is usual


def join_thin_period(sources: Sources, task: Task) -> Fitted:
    """Its rows become the newest of the period before it, so that they count by their number."""
    *sizes, last = (len(domain.y) for domain in sources[-1 - RECENT :])
    if len(sizes) < 3 or last >= THIN * np.median(sizes):
        return None, sources
    return None, [*sources[:-2], Domain.joined(sources[-2:])]
