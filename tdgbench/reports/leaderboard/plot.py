"""The places of the points, labels and ticks in the leaderboard's plot of error against cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

HEIGHT = 320  # pixels
LINE_HEIGHT = 15  # pixels
DECADES = (0.01, 0.1, 1, 10, 100, 1000)  # seconds
RATIO_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2)
MOST_TICKS = 7


@dataclass(frozen=True)
class Point:
    label: str
    kind: str
    seconds: float
    ratio: float


@dataclass(frozen=True)
class PlacedPoint:
    point: Point
    x: float  # % of the width
    y: float  # pixels from the top
    label_y: float | None  # Only a point that no cheaper one beats has a label.


@dataclass(frozen=True)
class Plot:
    points: Sequence[PlacedPoint]
    above: Sequence[Point]  # These are too high to be shown.
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    height: int = HEIGHT


def cost_plot(points: Sequence[Point]) -> Plot | None:
    """Return the points on two logarithmic axes, or None if there are fewer than two."""
    if len(points) < 2:
        return None
    # A point beyond Tukey's outer fence would squeeze the others together.
    lower, upper = np.quantile([point.ratio for point in points], [0.25, 0.75])
    fence = upper + 3 * (upper - lower)
    shown = sorted((point for point in points if point.ratio <= fence), key=lambda point: point.seconds)
    left, right = _padded(shown[0].seconds, shown[-1].seconds, 0.06, 0.06)
    bottom, top = _padded(min(point.ratio for point in shown), max(point.ratio for point in shown), 0.2, 0.05)

    def x_of(seconds: float) -> float:
        return round(100 * math.log(seconds / left) / math.log(right / left), 1)

    def y_of(ratio: float) -> float:
        return round(HEIGHT * math.log(top / ratio) / math.log(top / bottom), 1)

    placed = []
    best_so_far = math.inf
    last_label_y = -math.inf
    for point in shown:
        label_y = None
        if point.ratio < best_so_far:
            best_so_far = point.ratio
            label_y = last_label_y = max(y_of(point.ratio), last_label_y) + LINE_HEIGHT
        placed.append(PlacedPoint(point, x_of(point.seconds), y_of(point.ratio), label_y))

    step = next((step for step in RATIO_STEPS if (top - bottom) / step <= MOST_TICKS), 0.5)
    ratios = [step * multiple for multiple in range(math.ceil(bottom / step), math.floor(top / step) + 1)]
    multiples = (1, 2, 5) if right / left < 100 else (1,)
    times = [multiple * decade for decade in DECADES for multiple in multiples]
    return Plot(
        placed,
        [point for point in points if point not in shown],
        [(x_of(seconds), f"{seconds:g}") for seconds in times if left <= seconds <= right],
        [(y_of(ratio), f"{ratio:.2f}") for ratio in ratios],
    )


def _padded(low: float, high: float, share_below: float, share_above: float) -> tuple[float, float]:
    """Return the ends of a logarithmic axis that has room beyond both values, even if they are equal."""
    span = max(high / low, 1.05)
    return low / span**share_below, high * span**share_above
