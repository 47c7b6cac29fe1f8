import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Domain, Task
from tdgbench.methods.constant import Constant
from tests.toys import ONE_VALUE, fitted


def labelled(*labels):
    return [Domain(np.zeros((len(y), 2), np.float32), np.array(y), float(time)) for time, y in enumerate(labels)]


def test_classes_get_their_shares_of_all_source_rows():
    model = fitted(Constant, labelled([0, 0, 0], [1]), Task("classification", (2,), ("a", "b", "never seen")))
    assert model.predict(np.ones((2, 2)), 9.0).tolist() == [[0.75, 0.25, 0.0]] * 2


def test_values_get_the_median_and_not_the_mean():
    model = fitted(Constant, labelled([1.0, 2.0], [100.0]), ONE_VALUE)
    assert model.predict(np.ones((2, 2)), 9.0).tolist() == [2.0, 2.0]


@given(st.lists(st.floats(-100, 100), min_size=1), st.floats(-100, 100))
def test_no_other_constant_has_a_smaller_absolute_error(values, other):
    answer = fitted(Constant, labelled(values), ONE_VALUE).predict(np.ones((1, 2)), 1.0)
    assert np.abs(values - answer).mean() <= np.abs(np.array(values) - other).mean() + 1e-9


def test_an_imported_model_gives_the_same_answer():
    restored = Constant()
    restored.import_state(fitted(Constant, labelled([1.0, 2.0, 7.0]), ONE_VALUE).export_state(), ONE_VALUE)
    assert restored.predict(np.ones((1, 2)), 1.0).tolist() == [2.0]
