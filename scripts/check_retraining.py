"""How often `evaluate` finds a period worse than expected, on simulated errors: python scripts/check_retraining.py

Each trial has four tested periods of 300 rows, and one new period. Where nothing has changed, an alarm is false.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tdgbench.analysis.evaluation import PastScores, PeriodRows, reasons_to_retrain, row_deviation, score_period
from tdgbench.metrics import METRICS, Metric

TRIALS = 500
TESTED_PERIODS = 4
TESTED_ROWS = 300
NEW_ROWS = (1, 5, 30, 300)

Forecast = tuple[np.ndarray, np.ndarray]  # (answers, y)
World = Callable[[np.random.Generator, int], Forecast]


def normal(rng: np.random.Generator, rows: int) -> Forecast:
    return rng.normal(size=rows), np.zeros(rows)


def long_tails(rng: np.random.Generator, rows: int) -> Forecast:
    return rng.lognormal(0, 1.5, rows), np.zeros(rows)


def uneven_periods(rng: np.random.Generator, rows: int) -> Forecast:
    """Return errors whose size varies by 20 % from one period to the next."""
    return rng.lognormal(0, 0.2) * rng.normal(size=rows), np.zeros(rows)


def two_classes(rng: np.random.Generator, rows: int) -> Forecast:
    probability = rng.beta(0.2, 0.8, rows)
    return np.column_stack([1 - probability, probability]), (rng.random(rows) < probability).astype(int)


def last_day_broken(rng: np.random.Generator, rows: int) -> Forecast:
    """Return normal errors, of which the last thirtieth are ten times as large."""
    errors, y = normal(rng, rows)
    errors[-max(1, rows // 30) :] *= 10
    return errors, y


def alarm_rate(before: World, after: World, metric: Metric, rows: int) -> float:
    rng = np.random.default_rng(0)
    alarms = 0
    for _ in range(TRIALS):
        tested = [before(rng, TESTED_ROWS) for _ in range(TESTED_PERIODS)]
        past = PastScores([metric.score(y, answers) for answers, y in tested], row_deviation(metric, tested))
        answers, y = after(rng, rows)
        period = score_period(PeriodRows("new", 1, y, answers, {}, np.ones(rows), None), past, metric)
        alarms += bool(reasons_to_retrain([period], metric))
    return alarms / TRIALS


if __name__ == "__main__":
    cases = [
        (normal, normal, "mae"),
        (long_tails, long_tails, "mae"),
        (uneven_periods, uneven_periods, "mae"),
        (two_classes, two_classes, "error_pct"),
        (two_classes, two_classes, "auc"),
        (normal, last_day_broken, "mae"),
    ]
    rates = {}
    for before, after, name in cases:
        rates[f"{after.__name__}, {name}"] = [alarm_rate(before, after, METRICS[name], rows) for rows in NEW_ROWS]
    print("Alarms in %, by the new period's rows\n")
    print((100 * pd.DataFrame(rates, NEW_ROWS).T).round(1))
