"""The verdict of `evaluate`: seldom a false alarm, and no fault hidden by its own spread."""

import numpy as np
import pandas as pd
import pytest

import tdgbench
from tdgbench.analysis.evaluation import PastScores, PeriodRows, reasons_to_retrain, row_deviation, score_period
from tdgbench.metrics import METRICS

MAE = METRICS["mae"]
ERROR_RATE = METRICS["error_pct"]


def values(errors):
    """Return (answers, y) with these errors."""
    return errors, np.zeros(len(errors))


def classes(is_wrong):
    return np.eye(2)[is_wrong.astype(int)], np.zeros(len(is_wrong), int)


def past_of(forecasts, metric):
    return PastScores([metric.score(y, answers) for answers, y in forecasts], row_deviation(metric, forecasts))


def scored(forecast, past, metric, scale=1.0, coverage=None):
    answers, y = forecast
    return score_period(PeriodRows("May", 1, y, answers, {}, np.full(len(y), scale), coverage), past, metric)


def retrains(forecast, past, metric):
    return bool(reasons_to_retrain([scored(forecast, past, metric)], metric))


def test_the_deviation_of_a_row_is_that_of_its_error():
    rng = np.random.default_rng(0)
    forecasts = [values(rng.normal(size=900)) for _ in range(20)]
    assert row_deviation(MAE, forecasts) == pytest.approx((1 - 2 / np.pi) ** 0.5, rel=0.1)
    assert row_deviation(METRICS["auc"], [classes(np.zeros(9, bool))]) is None


@pytest.mark.parametrize("rows", [1, 5, 300])
@pytest.mark.parametrize(
    ("draw", "metric"),
    [
        (lambda rng, rows: values(rng.normal(size=rows)), MAE),
        (lambda rng, rows: values(rng.lognormal(0, 1.5, rows)), MAE),
        (lambda rng, rows: classes(rng.random(rows) < 0.05), ERROR_RATE),
    ],
    ids=["normal", "long tails", "classes"],
)
def test_an_unchanged_world_seldom_gives_an_alarm(draw, metric, rows):
    rng = np.random.default_rng(0)
    pasts = [past_of([draw(rng, 300) for _ in range(4)], metric) for _ in range(50)]
    alarms = [retrains(draw(rng, rows), past, metric) for past in pasts for _ in range(4)]
    assert np.mean(alarms) <= 0.09


@pytest.mark.parametrize("name", ["mae", "rmse", "bias"])
@pytest.mark.parametrize("size", [20, 1e3, 1e9])
def test_a_few_huge_errors_do_not_excuse_themselves(name, size):
    rng = np.random.default_rng(0)
    past = past_of([values(rng.normal(size=300)) for _ in range(4)], METRICS[name])
    errors = rng.normal(size=300)
    errors[-10:] += size
    assert retrains(values(errors), past, METRICS[name])


def test_they_do_not_either_where_no_deviation_was_measured():
    errors = np.r_[np.ones(290), np.full(10, 200.0)]
    assert retrains(values(errors), PastScores([0.9, 1.0, 1.1]), MAE)
    assert not retrains(values(np.array([2.0])), PastScores([0.9, 1.0, 1.1]), MAE)
    assert retrains(classes(np.arange(300) >= 270), PastScores([0.7, 1.0, 1.3]), ERROR_RATE)


def test_the_expected_error_is_the_tested_one_unless_the_series_are_of_another_size():
    past = PastScores([33.0, 35.0], scale=10.0)
    assert [scored(values(np.ones(9)), past, MAE, scale).expected for scale in (9.2, 11, 30)] == [34, 34, 102]


def test_periods_without_intervals_do_not_hide_a_low_coverage():
    periods = [scored(values(np.ones(50)), PastScores([]), MAE, coverage=share) for share in (0.4, None, None)]
    assert reasons_to_retrain(periods, MAE)[0].endswith("intervals held only 40% of the rows")


def test_a_month_whose_last_days_are_broken_calls_for_retraining():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"date": pd.date_range("2024-01-01", "2024-08-31").repeat(10)})
    table["km"] = rng.uniform(1, 15, len(table))
    table["y"] = 10 + 2 * table.km + rng.normal(size=len(table))
    august = table[table.date >= "2024-08"]
    model = tdgbench.fit(table[table.date < "2024-08"], time="date", target="y", every="month", method="linear")
    broken = august.assign(y=august.y.where(august.date < "2024-08-30", 20 * august.y))
    assert not tdgbench.evaluate(model, august).retrain
    assert "Retrain the model." in str(tdgbench.evaluate(model, broken))
