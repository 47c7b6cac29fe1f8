import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import tdgbench
from tdgbench import Domain, Task, TdgError, from_sklearn
from tdgbench.catalog.entries import describe_method
from tests.toys import ONE_VALUE, error, fitted, harnessed, rising_line


@pytest.mark.parametrize(
    "estimator", [make_pipeline(StandardScaler(), LogisticRegression()), LinearSVC(), RandomForestRegressor(5)]
)
def test_estimators_keep_the_contract(estimator):
    contract = tdgbench.check_method(from_sklearn(estimator))
    assert contract.passed, str(contract)


@pytest.mark.parametrize(("window", "lag"), [(1, 0.5), (0, 1.5)])
def test_the_window_decides_which_sources_are_fitted(window, lag):
    *sources, target = rising_line()
    assert error(fitted(from_sklearn(Ridge(1e-6), window=window), sources, ONE_VALUE), target) == pytest.approx(
        lag, 0.05
    )


def test_a_searched_parameter_reaches_the_estimator():
    method, sources = from_sklearn(Ridge(), space={"alpha": tdgbench.log_range(1e-3, 1e9)}), rising_line()
    assert np.ptp(fitted(method, sources, ONE_VALUE, alpha=1e9).predict(sources[0].x, 6.0)) < 1e-3


def test_a_changed_estimator_is_another_method_to_the_cache():
    first, same, other = (describe_method(from_sklearn(Ridge(alpha))).code for alpha in (1.0, 1.0, 2.0))
    assert first == same != other


def test_a_misspelt_parameter_is_refused():
    with pytest.raises(TdgError, match="did you mean 'alpha'"):
        from_sklearn(Ridge(), space={"alpah": tdgbench.choice(1, 2)})


def test_with_the_time_a_linear_model_continues_a_trend_over_uneven_gaps():
    *sources, target = rising_line([10, 11, 14, 15, 20])
    assert error(harnessed(from_sklearn(Ridge(1e-6), time=True), sources, ONE_VALUE), target) < 1e-3


@pytest.mark.parametrize("estimator", [DummyRegressor(), make_pipeline(StandardScaler(), DummyRegressor())])
def test_weights_halve_in_a_half_life_which_is_a_setting(estimator):
    sources = [Domain(np.zeros((2, 2)), np.full(2, level), 30.0 * k) for k, level in enumerate([21.0, 0, 0])]
    method = from_sklearn(estimator, half_life=1, space={"half_life": tdgbench.log_range(0.5, 30)})
    models = [harnessed(method, sources, ONE_VALUE, **settings) for settings in ({}, {"half_life": 0.5})]
    assert [model.predict(sources[0].x, 90.0)[0] for model in models] == pytest.approx([21 / 7, 21 / 21])


def test_native_columns_arrive_as_a_frame_with_the_same_categories_in_fit_and_predict():
    class Noting(DummyRegressor):
        def fit(self, x, y):
            frames.append(x)
            return super().fit(x, y)

        def predict(self, x):
            frames.append(x)
            return super().predict(x)

    frames, method = [], from_sklearn(Noting(), time=True, native=True)
    sources = [Domain(np.array([[0, 1e9], [2, np.nan]]), np.zeros(2), time) for time in (10.0, 20.0)]
    model = harnessed(method, sources, Task("regression", (2,), categorical=(0,)))
    model.predict(np.array([[2, 5], [1, 6], [np.nan, 7]]), 40.0)
    trained, tested = frames
    assert describe_method(method).input_encoding == "native"
    assert trained.x0.dtype == tested.x0.dtype and tested.x0.cat.codes.tolist() == [1, -1, -1]
    np.testing.assert_array_equal(trained[["x1", "time"]], [[1e9, 0], [np.nan, 0], [1e9, 1], [np.nan, 1]])
    assert tested.time.tolist() == [3, 3, 3]


def test_all_options_together_keep_the_contract():
    estimator = HistGradientBoostingClassifier(max_iter=2)
    contract = tdgbench.check_method(from_sklearn(estimator, time=True, half_life=2, native=True))
    assert contract.passed, str(contract)


def test_the_options_are_part_of_the_fingerprint_and_add_no_setting_unasked():
    entries = [describe_method(from_sklearn(Ridge(), **own)) for own in ({}, {"time": True}, {"native": True})]
    assert len({entry.code for entry in entries}) == 3
    assert {setting.name for entry in entries for setting in entry.settings} == {"window"}


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (KNeighborsRegressor(), {"half_life": 2}, "takes no sample_weight.*window=N"),
        (Ridge(), {"half_life": 0}, "positive number"),
        (Ridge(), {"space": {"half_life": tdgbench.log_range(1, 9)}}, "give its default"),
    ],
)
def test_weights_that_cannot_be_given_are_refused(estimator, options, message):
    with pytest.raises(TdgError, match=message):
        from_sklearn(estimator, **options)
