"""The way from a table to a model: its result on business tables."""

import lightgbm
from sklearn.metrics import mean_absolute_error, roc_auc_score

import tdgbench
from examples import business_tables


def advised(table, time, target, out):
    """The last month, and its predictions by the recommended model and by plain LightGBM. Neither has seen it."""
    months = table[time].dt.to_period("M")
    past, last = table[months < months.max()], table[months == months.max()]
    question = {"time": time, "target": target, "every": "month"}
    result = tdgbench.backtest(past, **question, out=out)
    model = tdgbench.fit(past, **question, method=result.recommended, metric=result.records[0].trained_for)

    x = table.drop(columns=[time, target, "payment"], errors="ignore")
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    objective = "binary" if model.classes else "l2"
    plain = lightgbm.train({"objective": objective, "verbosity": -1}, lightgbm.Dataset(x.loc[past.index], past[target]))
    return last[target], tdgbench.predict(model, last), plain.predict(x.loc[last.index])


def test_sales(benchmark, figures, tmp_path):
    y, ours, plain = benchmark.pedantic(advised, (business_tables.sales(), "date", "units", tmp_path))
    errors = mean_absolute_error(y, ours.prediction), mean_absolute_error(y, plain)
    figures["advice"] |= {"sales: MAE": errors[0], "sales: MAE of plain LightGBM": errors[1]}
    assert errors[0] <= errors[1]


def test_fraud(benchmark, figures, tmp_path):
    y, ours, plain = benchmark.pedantic(advised, (business_tables.fraud(), "paid_at", "fraud", tmp_path))
    areas = roc_auc_score(y, ours.probability_1), roc_auc_score(y, plain)
    figures["advice"] |= {"fraud: AUC": areas[0], "fraud: AUC of plain LightGBM": areas[1]}
    assert areas[0] >= areas[1]
