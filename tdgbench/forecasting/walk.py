"""`walk_forward`: forecasts from one origin after another, in this process."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tdgbench.core.data import Domain, Task
from tdgbench.core.protocols import Forecast
from tdgbench.features.steps import Fitter
from tdgbench.forecasting.splits import Learner, split_at
from tdgbench.grouping import grouped


def walk_forward(
    domains: Sequence[Domain],
    task: Task,
    learn: Learner[np.ndarray],
    targets: Iterable[int],
    horizons: Iterable[int] = (1,),
    fitters: Sequence[Fitter] = (),
    fewest_sources: int = 1,
) -> Iterator[tuple[Forecast, np.ndarray]]:
    """Predict each of the `targets` from the domains that end `horizons` before it, oldest origin first.

    `learn(sources, task)` is called once for each origin, and returns a function from unlabelled rows to their
    predictions. A method can test itself on its own sources in this way.

    >>> from tdgbench import Domain, Task, walk_forward
    >>> domains = [Domain(np.zeros((1, 1)), np.array([10.0 * time]), time) for time in range(4)]
    >>> repeat_last = lambda sources, task: lambda rows: sources[-1].y
    >>> [(f.target, p.item()) for f, p in walk_forward(domains, Task("regression", (1,)), repeat_last, [2, 3])]
    [(2, 10.0), (3, 20.0)]
    """
    forecasts = [Forecast(t, h) for t, h in itertools.product(targets, horizons) if t - h + 1 >= max(fewest_sources, 1)]
    for origin, from_origin in sorted(grouped(forecasts, lambda forecast: forecast.origin).items()):
        split = split_at(origin, [forecast.target for forecast in from_origin], domains, task, fitters)
        for target, prediction in split.problems[0].forecasts(learn):
            yield Forecast(target, target - origin), split.restored(target, [prediction])
