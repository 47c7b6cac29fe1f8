"""A past-only column reaches a method only as of the origin."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdgbench import Column, Dataset, Domain, Periods, Task, TdgError
from tdgbench.core.dates import DAY
from tdgbench.features.history.horizons import HORIZONS
from tdgbench.features.past import fit_past_columns
from tdgbench.features.plan import fitters_for
from tdgbench.forecasting.splits import oracle_split, split_at
from tdgbench.hashing import digest

DAYS, PERIODS = Periods("day"), 24
PAST = (
    Column("visitors", role="past"),
    Column("sky", "category", "past", ("sun", "rain")),
    Column("due", "date", "past"),
)


def dataset_of(inputs, labels, role="entity", past=PAST):
    domains = [Domain(x, y, DAYS.middle(day)) for day, (x, y) in enumerate(zip(inputs, labels, strict=True))]
    columns = (Column("shop", "category", role), Column("price"), *past)
    return Dataset("d", domains, Task("regression", (len(columns),)), columns=columns, periods=DAYS)


def random_rows(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(PERIODS, 12, 5))
    inputs[:, :, 0] = rng.integers(8, size=(PERIODS, 12))
    inputs[:, :, 3] = inputs[:, :, 3] > 0
    inputs[:, :, 2:][rng.random((PERIODS, 12, 3)) < 0.2] = np.nan
    return inputs, 50 + rng.normal(size=(PERIODS, 12))


def split_of(data, origin, encoding, reach):
    return split_at(origin, range(origin + 1, PERIODS), data.domains, data.raw_task, fitters_for(data, encoding, reach))


ENCODINGS = st.sampled_from(["numbers", "native"])


@settings(max_examples=12)
@given(st.integers(0, 99), st.integers(2, PERIODS - 2), ENCODINGS, st.sampled_from([0, *HORIZONS]), st.booleans())
def test_the_cells_after_the_origin_change_nothing_that_a_worker_gets(seed, origin, encoding, reach, has_series):
    inputs, labels = random_rows(seed)
    blank = inputs.copy()
    blank[origin + 1 :, :, 2:] = np.nan
    role = "entity" if has_series else "input"
    splits = [split_of(dataset_of(x, labels, role), origin, encoding, reach) for x in (inputs, blank)]
    assert digest(splits[0].problems, splits[0].features) == digest(splits[1].problems, splits[1].features)


def test_an_oracle_does_not_get_the_tested_halfs_cells_either():
    inputs, labels = random_rows(0)

    def first_half(x):
        data = dataset_of(x, labels)
        return oracle_split(PERIODS - 2, PERIODS - 1, data.domains, data.raw_task, fitters_for(data, "native"))

    problem = first_half(inputs).problems[0]
    inputs.reshape(-1, 5)[problem.tested[PERIODS - 1].ids, 2:] = 1
    assert digest(first_half(inputs).problems[0]) == digest(problem)


@pytest.mark.parametrize(("role", "reach"), [("input", 1), ("entity", 0)])
@pytest.mark.parametrize("encoding", ["numbers", "native"])
def test_without_history_it_is_as_if_the_column_were_not_there(role, reach, encoding):
    inputs, labels = random_rows(1)
    with_past = split_of(dataset_of(inputs, labels, role), 15, encoding, reach)
    without = split_of(dataset_of(inputs[:, :, :2], labels, role, past=()), 15, encoding, reach)
    assert digest(with_past.problems) == digest(without.problems)


@pytest.mark.parametrize("reach", HORIZONS)
def test_a_past_copy_of_the_target_is_as_old_as_the_targets_own_history(reach):
    rng = np.random.default_rng(0)
    labels = 50 + 10 * np.arange(5) + rng.normal(size=(PERIODS, 5))
    inputs = [np.column_stack([np.arange(5), np.ones(5), y]) for y in labels]
    [problem] = split_of(dataset_of(inputs, labels, past=PAST[:1]), PERIODS - 3, "native", reach).problems
    task = problem.task
    for rows in (*problem.sources, *problem.tested.values()):
        last_value = rows.x[:, task.place_of("last value")] * rows.scale + rows.shift
        assert rows.x[:, task.place_of("visitors, last known", "past")] == pytest.approx(last_value, rel=1e-5)


def test_each_kind_of_column_has_its_last_known_value():
    nan = np.nan
    inputs = [
        np.array([[0, 1, 10, 0, 5.0], [0, 1, 30, 1, nan]]),  # Due five days after the first day.
        np.array([[0, 1, 40, nan, nan], [1, 1, 7, 0, nan]]),
        np.array([[0, 1, 99, 0, 99], [1, 1, 99, 1, 99], [2, 1, 99, 1, 99.0]]),
    ]
    data = dataset_of(inputs, [np.ones(len(x)) for x in inputs])
    step, sources = fit_past_columns(data.domains[:2], data.raw_task, 1)
    names = [column.name for column in step.task(data.raw_task).columns[2:]]
    assert names == ["visitors, last known", "sky, last known", "due, last known", "visitors, smoothed"]
    assert np.isnan(sources[0].x[:, 2:]).all()
    np.testing.assert_allclose(sources[1].x[:, 2:], [[30, 1, 4, 20], [nan] * 4])
    np.testing.assert_allclose(step.apply(data.domains[2]).x[:, 2:], [[40, 1, 3, 30], [7, 0, nan, 7], [nan] * 4])


def test_the_last_value_is_that_of_the_newest_row_whatever_the_rows_order():
    x = np.array([[0, 1, 10.0], [0, 1, 30]])
    data = dataset_of([x, x], np.ones((2, 2)), past=PAST[:1])
    first = replace(data.domains[0], times=np.array([0.9, 0.1]) * DAY)
    step, _ = fit_past_columns([first], data.raw_task, 1)
    assert step.apply(data.domains[1]).x[:, 2].tolist() == [10, 10]


def test_text_cannot_be_past_only():
    with pytest.raises(TdgError, match="only numbers, categories and dates"):
        Column("note", "text", "past")
