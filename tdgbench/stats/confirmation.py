"""Whether a search has found anything: its finalists against the defaults, in runs that did not pick them."""

import math

import numpy as np


def confirmed(losses: np.ndarray) -> int:
    """The row to choose from (candidates, checks) losses, of which row 0 is the defaults. NaN is a failure.

    By the one-standard-error rule: the defaults stay unless the best candidate leads them by more than that. Each
    check counts in proportion, so that a period with large errors does not decide alone.
    """
    losses = losses[:, np.isfinite(losses).any(axis=0)]
    sound = np.isfinite(losses).all(axis=1)
    if not sound.any() or not losses.size:
        return 0
    sizes = np.abs(losses[sound]).mean(axis=0)
    relative = losses / np.where(sizes > 0, sizes, 1)
    best = int(np.where(sound, relative.mean(axis=1), np.inf).argmin())
    if not sound[0]:
        return best
    lead = relative[0] - relative[best]
    return best if len(lead) > 1 and lead.mean() > lead.std(ddof=1) / math.sqrt(len(lead)) else 0
