"""Prediction intervals cover their share, never shrink with the horizon, and are given only where measured."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdgbench
from tdgbench import Dataset, Domain, Task, TdgError
from tdgbench.deploy.intervals import Intervals, PastForecast, mean_scale
from tdgbench.stats.intervals import PastErrors


def table_of(periods):
    domains = [Domain(np.zeros((1, 1)), np.array([-1.0]), time) for time in range(periods)]
    return Dataset("table", domains, Task("regression", (1,)))


def forecast(noise, scale=1.0, rows=200, seed=0):
    rng = np.random.default_rng(seed)
    prediction = rng.uniform(0, 10, rows)
    return PastForecast(prediction, prediction + noise * rng.normal(size=rows), np.full(rows, scale))


def widths(intervals, horizons, level=0.9, prediction=5.0):
    ahead = np.array(horizons)
    lower, upper = intervals.around(np.full(len(ahead), prediction), np.ones(len(ahead)), ahead, level)
    return upper - lower


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_their_share_among_small_and_large_predictions(level):
    rng = np.random.default_rng(0)
    predictions = rng.uniform(1, 10, (4, 3000))
    y = predictions * (1 + 0.1 * rng.normal(size=predictions.shape))
    margins = PastErrors.of(list(zip(predictions[:3], y[:3], strict=True))).margins(predictions[3], level)
    assert np.mean(np.abs(y[3] - predictions[3]) <= margins) == pytest.approx(level, abs=0.02)
    assert margins[predictions[3] > 8].mean() > 2.5 * margins[predictions[3] < 3].mean()


@settings(max_examples=25)
@given(st.lists(st.floats(0, 100), min_size=1, max_size=5), st.booleans(), st.floats(-5, 15))
def test_an_interval_never_shrinks_with_the_horizon_and_ends_with_the_measured_ones(noises, anchored, prediction):
    by_horizon = [[forecast(noise, seed=seed) for seed in range(3)] for noise in noises]
    intervals = Intervals.of(table_of(20), by_horizon, anchored)
    *measured, beyond = widths(intervals, range(1, len(noises) + 2), prediction=prediction)
    assert np.all(np.diff(measured) >= 0) and np.isfinite(measured).all() and np.isnan(beyond)


def test_a_horizon_that_was_measured_on_one_period_gets_no_interval():
    intervals = Intervals.of(table_of(3), [[forecast(1), forecast(1)], [forecast(2)]], anchored=False)
    assert np.isnan(widths(intervals, [1, 2])).tolist() == [False, True]
    assert not Intervals.of(table_of(2), [[forecast(1)]], anchored=False).errors


def test_the_guessed_scale_of_a_fit_on_one_period_is_not_trusted():
    forecasts = [forecast(1, scale, rows=5000, seed=seed) for seed, scale in enumerate([150, 1, 1])]
    assert widths(Intervals.of(table_of(4), [forecasts], anchored=True), [1]) == pytest.approx(2 * 1.645, rel=0.05)
    assert mean_scale(table_of(4), forecasts) == 1
    assert mean_scale(table_of(9), [PastForecast(np.ones(1), np.ones(1), np.nan)]) == 0


def test_a_level_is_given_as_far_as_there_were_enough_rows_for_it():
    by_horizon = [[forecast(1, rows=3)] * 4, [forecast(1, rows=3)] * 2]
    intervals = Intervals.of(table_of(20), by_horizon, anchored=False)
    assert [intervals.longest_horizon(level) for level in (0.8, 0.9, 0.95)] == [2, 1, 0]
    assert np.isnan(widths(intervals, [1, 2])).tolist() == [False, True]
    with pytest.raises(TdgError, match="tested on 12 rows, too few"):
        widths(intervals, [1], level=0.95)


def test_intervals_that_are_not_conservative_use_each_horizon_alone_and_the_last_beyond_it():
    intervals = Intervals.of(table_of(20), [[forecast(2)] * 2, [forecast(1)] * 2], anchored=False)
    first, second, third = widths(replace(intervals, conservative=False), [1, 2, 3])
    assert first == pytest.approx(2 * second) and third == second


def test_a_year_of_random_walks_gets_intervals_that_widen_and_hold():
    rng = np.random.default_rng(0)
    walks = 500 + rng.normal(0, 10, (24, 100)).cumsum(axis=0)
    months = pd.date_range("2021", periods=24, freq="MS")
    table = pd.DataFrame({"date": months.repeat(100), "shop": [f"s{n}" for n in range(100)] * 24, "y": walks.ravel()})
    model = tdgbench.fit(table[:1200], time="date", target="y", every="month", method="smoothing", horizon=12)
    found = tdgbench.predict(model, table[1200:], interval=0.9)
    lower = found.lower.to_numpy().reshape(12, 100)
    upper = found.upper.to_numpy().reshape(12, 100)
    assert np.isnan(lower[9:]).all() and np.all(np.diff((upper - lower)[:9].mean(axis=1)) > 0)
    assert ((lower <= walks[12:]) & (walks[12:] <= upper))[:9].mean(axis=1).min() > 0.8
