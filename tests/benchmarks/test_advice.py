"""The way from a table to a model: its result on business tables, beside LightGBM with the time as an input."""

import lightgbm
from sklearn.metrics import mean_absolute_error, roc_auc_score

import tdgbench
from examples import business_tables
from tests.benchmarks.measuring import FULL, sized

EFFORT = sized({}, {"methods": "linear", "folds": 2, "seeds": 1})


def advised(table, time, target, out):
    """Return the last month's labels, and their predictions by the recommended model and by LightGBM."""
    months = table[time].dt.to_period("M")
    past = table[months < months.max()]
    last = table[months == months.max()]
    question = {"time": time, "target": target, "every": "month"}
    result = tdgbench.backtest(past, **question, **EFFORT, out=out)
    metric = result.records[0].trained_for
    model = tdgbench.fit(past, **question, method=result.recommended, metric=metric, intervals=False)

    x = table.drop(columns=[time, target, "payment"], errors="ignore")
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    dates = table[time].dt
    x["day"] = (table[time] - table[time].min()).dt.days
    x = x.assign(month=dates.month, weekday=dates.day_of_week, hour=dates.hour)
    objective = "binary" if model.classes else "l1"
    plain = lightgbm.train({"objective": objective, "verbosity": -1}, lightgbm.Dataset(x.loc[past.index], past[target]))
    return last[target], tdgbench.predict(model, last), plain.predict(x.loc[last.index])


def test_sales(figures, quick_if_tiny, tmp_path):
    table = business_tables.sales(**sized({}, {"rows": 1500, "shops": 5, "products": 5}))
    y, ours, plain = advised(table, "date", "units", tmp_path)
    error = mean_absolute_error(y, ours.prediction)
    plain_error = mean_absolute_error(y, plain)
    figures["advice"]["sales: MAE"] = error
    figures["advice"]["sales: MAE of LightGBM"] = plain_error
    assert error < (y - y.median()).abs().mean()
    if FULL:
        assert error <= plain_error


def test_fraud(figures, quick_if_tiny, tmp_path):
    table = business_tables.fraud(**sized({}, {"rows": 6000, "merchants": 10}))
    y, ours, plain = advised(table, "paid_at", "fraud", tmp_path)
    area = roc_auc_score(y, ours.probability_1)
    plain_area = roc_auc_score(y, plain)
    figures["advice"]["fraud: AUC"] = area
    figures["advice"]["fraud: AUC of LightGBM"] = plain_area
    assert area > 0.5
    if FULL:
        assert area >= plain_area
