"""How old the history of a training row is.

A method that will predict three periods ahead must train on history that is about three periods old, or it would trust
that history too much. So each training row is forecast from an earlier origin, as a tested row is.
"""

from collections.abc import Iterator, Sequence

import numpy as np

# A fit's reach is the shortest horizon that it serves. By reach, these are the horizons of its training rows.
HORIZONS = {1: (1,), 2: (2, 3), 4: (4, 6, 9, 12)}


def reach_for(horizon: int) -> int:
    """Return the reach of the fit that serves this horizon."""
    return max(reach for reach in HORIZONS if reach <= horizon)


def rows_forecast_from(origin: int, series: Sequence[np.ndarray], reach: int) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the index of each source that has rows to forecast from `origin`, with a mask of those rows.

    `series` has the series of each source's rows. A series takes the horizons of the reach in turn. The first `reach`
    sources have no origin that is early enough, and are never yielded.
    """
    horizons = np.array(HORIZONS[reach])
    for target in range(origin + reach, min(origin + horizons[-1] + 1, len(series))):
        row_horizons = np.minimum(horizons[(series[target] + target) % len(horizons)], target)
        rows = row_horizons == target - origin
        if rows.any():
            yield target, rows
