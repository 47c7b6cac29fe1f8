import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tdgbench import TdgError
from tdgbench.estimators import TemporalClassifier, TemporalRegressor
from tests.tables.samples import Line, rising

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of these made-up tables

PAST, FUTURE = rising(), rising([2022], seed=1)
X, NEW = PAST.drop(columns="sales"), FUTURE.drop(columns="sales")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # one check passes NaN as a label
@pytest.mark.parametrize("estimator", [TemporalClassifier, TemporalRegressor])
def test_scikit_learns_own_checks_pass(estimator):
    checks = check_estimator(
        estimator(domains=2, intervals=False, settings={"trees": 20, "learning_rate": 0.3}), on_fail=None, on_skip=None
    )
    assert [check["check_name"] for check in checks if check["status"] == "failed"] == []


def test_a_regressor_follows_the_trend_in_a_time_column():
    model = TemporalRegressor(Line, time="year", every="year").fit(X, PAST.sales)
    assert model.predict(NEW) == pytest.approx(FUTURE.sales, rel=1e-3)


def test_in_a_pipeline_the_time_is_found_by_its_position():
    scale = ColumnTransformer([("x", StandardScaler(), ["x"])], remainder="passthrough")  # x, year, region
    pipeline = make_pipeline(scale, TemporalRegressor(Line, time=1)).fit(X, PAST.sales)
    assert pipeline.score(NEW, FUTURE.sales) > 0.999


def test_without_a_time_the_rows_are_in_order_and_new_ones_come_next():
    x, y = PAST[["x"]].to_numpy(), PAST.x + PAST.year - 2015
    assert TemporalRegressor(Line, domains=6).fit(x, y).predict([[0.0], [1.0]]) == pytest.approx([6, 7], abs=1e-3)


@pytest.mark.parametrize("labels", [("a", "A"), (5, -1), (True, False)])
def test_a_classifier_returns_the_labels_that_it_was_given(labels):
    model = TemporalClassifier(Line, time="year").fit(X, np.where(X.x > 0, *labels))
    new = NEW[:2].assign(x=[2, -2])
    assert model.predict(new).tolist() == list(labels)
    assert model.classes_[model.predict_proba(new).argmax(axis=1)].tolist() == list(labels)


def test_a_search_picks_the_better_method():
    grid = {"method": ["constant", Line]}
    search = GridSearchCV(
        TemporalRegressor(time="year"), grid, cv=TimeSeriesSplit(2, test_size=40), error_score="raise"
    )
    assert search.fit(X, PAST.sales).best_params_ == {"method": Line}


def test_a_clone_is_unfitted_and_a_pickled_copy_predicts_the_same():
    model = TemporalRegressor(time="year", settings={"trees": 5}).fit(X, PAST.sales)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        clone(model).predict(NEW)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(NEW), model.predict(NEW))


def test_the_inputs_are_left_unchanged_even_with_a_column_named_y():
    frame = X.rename(columns={"x": "y"})
    before = frame.copy()
    assert TemporalRegressor(Line, time="year").fit(frame, PAST.sales).score(frame, PAST.sales) > 0.999
    pd.testing.assert_frame_equal(frame, before)


def test_a_polars_frame_predicts_as_a_pandas_one():
    polars = pytest.importorskip("polars")
    model = TemporalRegressor(Line, time="year").fit(polars.from_pandas(X), polars.from_pandas(PAST.sales))
    assert model.predict(polars.from_pandas(NEW)) == pytest.approx(FUTURE.sales, rel=1e-3)


def test_the_index_may_hold_the_time_but_no_input():
    model = TemporalRegressor(Line, time="year").fit(X.set_index(["year", "region"]), PAST.sales)
    assert "'region' is in the index of X, and no input" in model.warnings_[-1]
    with pytest.warns(UserWarning, match="column 'x' has no value in 40 of 40 rows"):
        assert len(model.predict(NEW.set_index("year")[["x"]] * np.nan)) == 40


def test_bad_input_is_refused():
    model = TemporalRegressor(Line, time="year").fit(X, PAST.sales)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(NEW.drop(columns="x"))
    with pytest.raises(TdgError, match="row 2 of X has no time"):
        model.predict(NEW[:2].assign(year=[2022, None]))
    with pytest.raises(TdgError, match="X has 3 columns"):
        TemporalRegressor(Line, time=7).fit(X, PAST.sales)
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        model.fit(X, PAST.sales[1:])


def test_the_default_models_time_warns_of_doubts_and_takes_a_metric():
    with pytest.warns(UserWarning, match="'copy' gives the target away"):
        TemporalRegressor("constant", time="year").fit(X.assign(copy=PAST.sales), PAST.sales)
    next_year = rising([2021], seed=1)
    model = TemporalRegressor(time="year", every="year", metric="rmse").fit(X, PAST.sales)
    assert model.predict(X.assign(year=2021)).mean() > model.predict(X.assign(year=2020)).mean() + 4e5
    assert model.evaluate(next_year[X.columns], next_year.sales).metric == "rmse"


def test_an_estimator_gives_importance_and_intervals_and_can_be_updated():
    past, future = rising(noise=0.1), rising([2021], noise=0.1, seed=1)
    model = TemporalRegressor(Line, time="year", every="year").fit(past[X.columns], past.sales)
    assert X.columns[np.argsort(-model.feature_importances_)].tolist() == ["x", "region", "year"]
    lower, upper = model.predict_interval(future[X.columns]).T
    assert future.sales.between(lower, upper).mean() == pytest.approx(0.9, abs=0.1)
    whole = pd.concat([past, future])
    fresh = clone(model).fit(whole[X.columns], whole.sales)
    assert model.update(future[X.columns], future.sales).predict(NEW) == pytest.approx(fresh.predict(NEW))


def test_a_classifier_keeps_classes_apart_that_a_table_would_merge_and_names_its_positive_one():
    y = np.select([X.x > 1, X.x > 0], ["a", "a "], "A")
    model = TemporalClassifier("linear", time="year", positive="a").fit(X, y)
    assert (model.predict(X) == y).mean() > 0.85 and model.threshold_.recall > 0.8
    assert model.update(NEW, np.where(NEW.x > 0, "a", "new")).classes_.tolist() == ["A", "a", "a ", "new"]
