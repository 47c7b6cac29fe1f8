import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Dataset, Domain, Task, TdgError
from tests.toys import ONE_VALUE, TWO_CLASSES, line_dataset, make_split, rotating_blobs


def dataset(*domains, task=ONE_VALUE, **options):
    return Dataset("d", [Domain(np.array(x), np.array(y), t) for t, (x, y) in enumerate(domains)], task, **options)


def problem_of(data, target=1, encoding="numbers"):
    return make_split(data, target - 1, [target], encoding).problems[0]


@pytest.mark.parametrize(("scaling", "expected"), [("standard", 9), ("minmax", 5), ("none", 11)])
def test_scaling_comes_from_the_sources_and_a_constant_column_is_silenced(scaling, expected):
    data = dataset(([[1, 5], [3, 5]], [0, 1]), ([[11, 900]], [0]), scaling=scaling)
    assert problem_of(data).tested[1].x.tolist() == [[expected, 900 if scaling == "none" else 0]]


@given(st.integers(1, 5), st.floats(-1e6, 1e6))
def test_nothing_from_the_target_on_reaches_the_sources(target, shift):
    data = line_dataset()
    later = [Domain(domain.x + shift, domain.y + shift, domain.time) for domain in data.domains[target:]]
    changed = dataclasses.replace(data, domains=[*data.domains[:target], *later])
    for one, other in zip(*(problem_of(d, target).sources for d in (data, changed)), strict=True):
        assert np.array_equal(one.x, other.x)
        assert np.array_equal(one.y, other.y)


def test_a_regression_is_standardised_for_the_method_and_scored_in_its_own_units():
    split = make_split(dataset(([[0, 0], [1, 1]], [1e6, 3e6]), ([[0, 0]], [4.5e6])), 0, [1])
    assert split.problems[0].sources[0].y.tolist() == [-1, 1]
    assert split.restored(1, [np.array([2.0])]).tolist() == [4e6]


def test_a_class_that_only_the_target_has_is_unknown_to_the_method_and_gets_no_probability():
    task = Task("classification", (1,), ("a", "b", "c"))
    split = make_split(dataset(([[0], [1]], [0, 2]), ([[0], [1]], [1, 2]), task=task), 0, [1])
    assert split.problems[0].task.classes == ("a", "c")
    assert split.restored(1, [np.array([[0.25, 0.75]])]).tolist() == [[0.25, 0, 0.75]]


def test_gaps_get_the_sources_median_and_an_unseen_category_sets_no_indicator():
    past = ([[1, 7], [2, 7], [9, 8]], [0, 1, 2])
    problem = problem_of(dataset(past, ([[np.nan, 8], [4, 3]], [0, 0]), scaling="none", categorical=(1,)))
    assert problem.tested[1].x.tolist() == [[2, 0, 1], [4, 0, 0]]
    assert problem.task.input_shape == (3,)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": 0.0}, "times must increase"),
        ({"x": np.zeros((80, 3))}, "domain 1: x has shape"),
        ({"y": np.full(80, 2)}, "indices into the task's classes"),
        ({"x": np.full((80, 2), np.inf)}, "infinite"),
    ],
)
def test_a_malformed_data_set_is_refused_with_the_cause(change, message):
    first, second = rotating_blobs(range(2))
    with pytest.raises(TdgError, match=message):
        Dataset("d", [first, dataclasses.replace(second, **change)], TWO_CLASSES)
