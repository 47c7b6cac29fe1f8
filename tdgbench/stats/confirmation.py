"""The rule by which a search leaves the defaults: Dunnett's test, and then the cheapest of equals.

The functions take errors as (candidates, checks), where row 0 is the defaults and NaN is a failed fit. A check is a
period and a seed or, in a search that several data sets share, a data set.

Dunnett, "A multiple comparison procedure for comparing several treatments with a control", JASA 50, 1955.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

LEVEL = 0.05
# Processor times are noisy, so a candidate is cheaper only if it saves both this share and this many seconds.
LEAST_SAVED_SHARE = 1 / 3
LEAST_SAVED_SECONDS = 0.1


def confirmed(errors: np.ndarray, seconds: Sequence[float], tried: int | None = None) -> int:
    """Return the row to use: the defaults, unless another is clearly better or they fail where it does not.

    Args:
        seconds: The processor time of one fit of each candidate.
        tried: How many rivals of the defaults were scored on these checks, if the rows are only the best of them.
    """
    if tried is None:
        tried = len(errors) - 1
    errors = errors[:, np.isfinite(errors).any(axis=0)]  # a check that all candidates fail says nothing
    sound = np.flatnonzero(np.isfinite(errors).all(axis=1)).tolist()
    if errors.size == 0 or not sound:
        return 0
    defaults_failed = sound[0] != 0
    passed = range(len(sound)) if defaults_failed else clearly_better(errors[sound], tried)
    return sound[cheapest_of_best(errors[sound], [seconds[row] for row in sound], passed)]


def clearly_better(errors: np.ndarray, tried: int) -> list[int]:
    """Return the rows that lead the defaults by Dunnett's one-sided test, with the checks as blocks."""
    rows, checks = errors.shape
    freedom = (rows - 1) * (checks - 1)
    if freedom == 0:
        return []
    ahead = leads(errors, errors[0])  # (candidates, checks)
    mean_leads = ahead.mean(axis=1)
    residuals = ahead - mean_leads[:, None] - ahead.mean(axis=0) + ahead.mean()
    variance = (residuals**2).sum() / freedom
    error_of_lead = math.sqrt(2 * variance / checks)
    rows_ahead = [row for row in range(1, rows) if mean_leads[row] > 0]
    if error_of_lead == 0:
        return rows_ahead
    return [row for row in rows_ahead if dunnett_p(mean_leads[row] / error_of_lead, tried, freedom) < LEVEL]


def dunnett_p(t: float, rivals: int, freedom: int) -> float:
    """Return the chance that the best of several rivals, all as good as the control, has a statistic above `t`.

    SciPy's `dunnett` allows no blocks. This is 1 - E[Φ(z + √2 t s) ^ rivals], where z is the control's standard normal
    noise and s is the estimated standard deviation as a share of the true one.
    """
    z = np.linspace(-6, 6, 49)
    weights = stats.norm.pdf(z) / stats.norm.pdf(z).sum()
    quantiles = (np.arange(400) + 0.5) / 400
    s = stats.chi.ppf(quantiles, freedom) / math.sqrt(freedom)
    all_below = stats.norm.cdf(z + math.sqrt(2) * t * s[:, None]) ** rivals  # (s, z)
    return 1 - float(all_below.mean(axis=0) @ weights)


def cheapest_of_best(errors: np.ndarray, seconds: Sequence[float], rows: Sequence[int]) -> int:
    """Return the cheapest of `rows` that is within one standard error of their best, or 0 if there are none."""
    if not rows:
        return 0
    best = max(rows, key=lambda row: leads(errors[row], errors[0]).mean())
    least_saving = max(LEAST_SAVED_SHARE * seconds[best], LEAST_SAVED_SECONDS)
    cheaper_equals = []
    for row in rows:
        gaps = leads(errors[best], errors[row])
        is_equal = len(gaps) > 1 and gaps.mean() <= stats.sem(gaps)
        if is_equal and seconds[best] - seconds[row] >= least_saving:
            cheaper_equals.append(row)
    return min(cheaper_equals, key=lambda row: seconds[row], default=best)


def leads(errors: np.ndarray, rival_errors: np.ndarray) -> np.ndarray:
    """Return how far `errors` is ahead in each check, as a share of the two errors' mean.

    Shares keep a period with large errors from deciding alone. Unlike log ratios, they allow an error of 0.
    """
    sizes = (np.abs(errors) + np.abs(rival_errors)) / 2
    return (rival_errors - errors) / np.where(sizes > 0, sizes, 1)
