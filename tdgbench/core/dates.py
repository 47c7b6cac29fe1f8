"""A date as a number: seconds since 1970, on the table's own clock."""

import numpy as np

DAY = 86_400.0
YEAR = 365.2425 * DAY


def seconds_of(moments: np.ndarray, precision: str = "ms") -> np.ndarray:
    return (moments.astype(f"datetime64[{precision}]") - np.datetime64(0, "ms")) / np.timedelta64(1, "s")


def moments_of(seconds: np.ndarray) -> np.ndarray:
    return np.floor(seconds).astype(np.int64).astype("datetime64[s]")


def usual_gap(times: np.ndarray) -> float:
    gaps = np.diff(np.unique(times))
    return float(np.median(gaps)) if len(gaps) else 1.0
