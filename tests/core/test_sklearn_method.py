import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import tdgbench
from tdgbench import TdgError, from_sklearn
from tdgbench.catalog.entries import describe_method
from tests.toys import ONE_VALUE, error, fitted, rising_line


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
