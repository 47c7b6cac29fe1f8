"""How much worse a retrained cell may score before the gate calls it a regression. Scores come as losses.

A few seeds screen each cell. Only one that looks worse is trained with more seeds and then judged, so the gate is quick
when all is well, and neither blind nor jumpy when it is not.
"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

SCREENING_ERRORS = 1.5  # standard errors
FALSE_ALARMS_A_CELL = 0.001  # at most, if scores are normal
FALSE_ALARMS_A_CHECK = 0.01  # likewise, for all its cells together
SPREAD_CAP = 3  # a break that scatters the scores must not widen its own tolerance without bound
RELATIVE_FLOOR = 0.02


def least_tolerance(stored: Sequence[float], one_row: float) -> float:
    """Seeds can agree exactly where machines do not, so 2 % of the score, or one test row's worth, always passes."""
    return max(RELATIVE_FLOOR * abs(fmean(stored)), one_row) * (1 + 1e-9)


def screening_tolerance(stored: Sequence[float], count: int, one_row: float) -> float:
    error = _spread(stored) * math.sqrt(1 / len(stored) + 1 / count)
    return max(least_tolerance(stored, one_row), SCREENING_ERRORS * error)


def final_tolerance(stored: Sequence[float], fresh: Sequence[float], one_row: float, cells: int) -> float:
    """A one-sided t bound on the difference of the means, with the two spreads pooled, for one cell among `cells`."""
    from scipy.special import stdtrit

    least = least_tolerance(stored, one_row)
    old, new = _spread(stored), _spread(fresh)
    if len(stored) > 2:
        new = min(new, SPREAD_CAP * max(old, least))
    freedom = len(stored) + len(fresh) - 2
    pooled = math.sqrt(((len(stored) - 1) * old**2 + (len(fresh) - 1) * new**2) / freedom)
    level = min(FALSE_ALARMS_A_CELL, FALSE_ALARMS_A_CHECK / cells)
    return max(least, float(stdtrit(freedom, 1 - level)) * pooled * math.sqrt(1 / len(stored) + 1 / len(fresh)))


def _spread(scores: Sequence[float]) -> float:
    return stdev(scores) if len(scores) > 1 else 0.0
