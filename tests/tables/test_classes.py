"""The positive class, calibration, thresholds and late labels."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.metrics import average_precision_score, precision_recall_curve

from tdgbench import TdgError, backtest, evaluate, fit, load_predictions, predict, update
from tdgbench.deploy import inspect
from tdgbench.methods.linear import Linear
from tdgbench.stats.calibration import Calibration, Threshold
from tests.tables.samples import kept, understood

MONTHS = {"time": "date", "every": "month", "target": "y"}


def payments(first=0, last=9, base=-3.5, rows=500):
    """The chance of fraud is expit(base + 1.5 x)."""
    rng, months = np.random.default_rng(first), pd.date_range("2020", periods=last, freq="MS")[first:]
    table = pd.DataFrame({"date": months.repeat(rows), "x": rng.normal(size=rows * len(months))})
    return table.assign(y=np.where(rng.random(len(table)) < expit(base + 1.5 * table.x), "fraud", "legit"))


def late(table, months=2):
    return table.assign(y=table.y.mask(table.date.isin(table.date.unique()[-months:]), "legit"))


class Boastful(Linear):
    name = "boastful"

    def predict(self, x, time, vectors):
        return softmax(3 * np.log(super().predict(x, time, vectors)), axis=1)


def test_the_rare_class_is_positive_whatever_its_name(tmp_path, quick):
    result = backtest(payments(), methods="linear", metric="average_precision", folds=1, out=tmp_path, **MONTHS)
    rows = load_predictions(tmp_path)
    expected = average_precision_score(rows.label == "fraud", rows.probability_fraud)
    assert result.records[0].scores["average_precision"] == pytest.approx(expected) and expected < 0.6
    assert "precision for class fraud" in " ".join(str(result).split()) and "a threshold to start from" in str(result)
    result = backtest(
        payments(), methods="linear", metric="average_precision", positive="LEGIT", folds=1, out=tmp_path, **MONTHS
    )
    assert result.records[0].scores["average_precision"] > 0.95 and "--positive LEGIT" in str(result)


def test_a_positive_class_must_exist():
    with pytest.raises(TdgError, match="unknown class of 'y' 'frod'; did you mean 'fraud'"):
        understood(payments(), "y", positive="frod")
    with pytest.raises(TdgError, match="the target 'x' is a number"):
        understood(payments(), "x", positive="1")


def test_a_boastful_method_is_calibrated_out_of_time():
    def miss(**options):
        rows = payments(9, 10)
        stated = predict(fit(payments(), method=Boastful, **MONTHS, **options), rows).probability_fraud
        return (stated - expit(-3.5 + 1.5 * rows.x)).abs().mean()

    assert miss() < 0.015 < 0.04 < miss(intervals=False)


@pytest.mark.parametrize("classes", [2, 4])
def test_calibration_undoes_a_known_distortion_and_leaves_true_probabilities_alone(classes):
    rng = np.random.default_rng(0)
    true = softmax(2 * rng.normal(size=(3, 4000, classes)), axis=2)
    y = (rng.random((3, 4000, 1)) > true.cumsum(axis=2)).sum(axis=2)
    assert Calibration.of(list(zip(true, y, strict=True))).apply(true[0]) == pytest.approx(true[0], abs=0.02)
    bent = softmax(2 * np.log(true) + 4 * np.eye(classes)[-1] * (classes == 2), axis=2)
    assert Calibration.of(list(zip(bent, y, strict=True))).apply(bent[0]) == pytest.approx(true[0], abs=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_the_threshold_has_the_best_f1(seed):
    rng = np.random.default_rng(seed)
    stated = expit(logit(0.1) + rng.normal(size=400)).round(2)
    actual = rng.random(400) < stated
    found, (precision, recall, _) = Threshold.of(stated, actual), precision_recall_curve(actual, stated)
    best = np.max(2 * precision * recall / (precision + recall + 1e-12))
    assert 2 / (1 / found.precision + 1 / found.recall) == pytest.approx(best)
    assert Threshold.of(np.full(400, 0.1), actual) is None


def test_the_suggested_threshold_holds_on_a_later_period_and_predict_applies_it():
    model, rows = fit(payments(rows=3000), method="linear", **MONTHS), payments(9, 10, rows=4000)
    flagged = predict(model, rows, threshold=model.threshold.value).prediction == "fraud"
    later = evaluate(model, rows)
    assert model.positive == json.loads(later.to_json())["positive"] == "fraud"
    assert later.threshold.precision == (rows.y[flagged] == "fraud").mean()
    assert (later.threshold.precision, later.threshold.recall) == pytest.approx(
        (model.threshold.precision, model.threshold.recall), abs=0.12
    )
    with pytest.raises(TdgError, match="takes a probability"):
        predict(model, rows, threshold=20)


def test_every_command_asks_about_periods_whose_positives_have_not_come(tmp_path):
    question = "has 0 rows in 2020-08, 2020-09.* give --label-delay 2; if they are final, give --label-delay 0"
    table = late(payments())
    model = fit(table[:3000], method="linear", out=tmp_path / "m.tdg", keep_rows=False, **MONTHS)
    with_rows = fit(table[:3000], method="linear", **MONTHS)
    for command in (
        lambda: inspect(table, **MONTHS),
        lambda: backtest(table, out=tmp_path / "backtest", **MONTHS),
        lambda: fit(table, method="linear", **MONTHS),
        lambda: evaluate(tmp_path / "m.tdg", table[3000:]),
        lambda: update(with_rows, table[3000:]),
    ):
        with pytest.raises(TdgError, match=question):
            command()
    assert [period.period for period in evaluate(model, table[3000:], label_delay=2).periods] == ["2020-07"]
    assert len(understood(table, "y", every="month", label_delay=0).dataset.domains) == 9


def test_late_labels_are_noticed_among_three_classes():
    table = late(payments())
    with pytest.raises(TdgError, match="class 'fraud' has 0 rows in 2020-08, 2020-09"):
        inspect(table.assign(y=table.y.mask(table.index % 9 == 0, "refund")), **MONTHS)


def test_periods_whose_labels_are_not_final_are_not_trained_on(capsys):
    model = fit(late(payments()), method="linear", label_delay=2, **MONTHS)
    share = (payments().y == "fraud").mean()
    assert predict(model, payments(9, 10)).probability_fraud.mean() == pytest.approx(share, rel=0.3)
    assert "periods ahead" not in capsys.readouterr().err


@pytest.mark.parametrize(
    "table",
    [
        payments(),
        payments(base=-7),  # so rare that empty periods are usual
        late(payments(0, 24), 2).pipe(lambda t: t.assign(y=t.y.mask(t.date.dt.month > 10, "legit"))),  # a season
    ],
)
def test_ordinary_lulls_are_not_taken_for_late_labels(table):
    assert understood(table, "y", every="month").spec.label_delay is None


def test_a_backtest_looks_as_much_further_ahead_as_the_labels_are_late(tmp_path, quick):
    result = backtest(late(payments()), label_delay=2, methods="linear", folds=2, out=tmp_path, **MONTHS)
    assert {(record.origin, record.target) for record in result.records} == {(2, 5), (3, 6)}
    assert "2020-06, 2020-07" in str(result) and "--label-delay 2" in str(result) and "--horizon" not in str(result)


def test_a_model_keeps_its_delay_for_evaluate_and_update():
    model, new = fit(late(payments()), method="linear", label_delay=2, **MONTHS), late(payments(7, 10))
    assert [period.period for period in evaluate(model, new).periods] == ["2020-08"]
    newer = update(model, new)
    assert len(kept(newer)) == 10 * 500
    assert newer.trained.table.class_counts[:, 1:].sum() == 8 * 500
    assert update(model, new, label_delay=0).trained.table.class_counts[:, 1:].sum() == 10 * 500


def test_labels_that_were_not_final_do_not_become_so_by_growing_old():
    table = payments(0, 12)
    model = fit(late(table[:4500]), method="linear", label_delay=2, **MONTHS)
    with pytest.raises(TdgError, match=r"2020-08, 2020-09.* send those rows again"):
        update(model, late(table[4500:]))
    assert kept(update(model, late(table[3500:]))) == kept(fit(late(table), method="constant", label_delay=2, **MONTHS))


@pytest.mark.parametrize(
    "column",
    [
        lambda fraud, n: np.where(fraud, np.array(["stolen", "forged"])[n % 2], None),
        lambda fraud, n: np.where(fraud, n * 1.5, np.nan),
        lambda fraud, n: np.where(fraud, n * 1.5, 0),
        lambda fraud, n: np.where(fraud, np.nan, n % 97),
    ],
)
def test_a_column_that_marks_most_positives_and_no_other_row_gives_the_target_away(column):
    table = payments()
    place = np.arange(len(table))
    marked = (table.y == "fraud").to_numpy() & (place % 10 > 0)
    assert "'after' gives the target away" in " ".join(
        understood(table.assign(after=column(marked, place)), "y", metric="auc").warnings
    )
    assert not understood(table.assign(after=column(marked | (place % 20 == 0), place)), "y", metric="auc").warnings
