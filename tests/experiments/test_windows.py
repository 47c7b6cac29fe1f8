import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge

import tdgbench
from tdgbench import Column, Dataset, Domain, Task, TdgError
from tdgbench.experiments.submitted import checked_submission
from tdgbench.store.folders import read_records
from tests.reports.synthetic import csv_rows
from tests.toys import ONE_VALUE, TWO_CLASSES, blobs_dataset, line_dataset

pytestmark = pytest.mark.usefixtures("quick")
TEST = {"protocol": "rolling", "folds": 2, "horizon": [1, 2], "seeds": 1}


def shops(periods=12):
    rng, shop = np.random.default_rng(0), np.arange(20.0)
    domains = [
        Domain(np.column_stack([shop, rng.normal(size=20)]), 50 * shop + time + rng.normal(size=20), float(time))
        for time in range(periods)
    ]
    return Dataset("shops", domains, ONE_VALUE, columns=(Column("shop", role="entity"), Column("price")))


def first_target(out, dataset=None, **options):
    return next(tdgbench.windows("mine", dataset or blobs_dataset(), seeds=1, out=out, **options)).targets[0]


@pytest.mark.parametrize(
    ("dataset", "model"), [(blobs_dataset(), LogisticRegression()), (line_dataset(), Ridge()), (shops(), Ridge())]
)
def test_a_model_scores_outside_what_it_scores_inside_the_harness(dataset, model, tmp_path):
    inside = tdgbench.run(tdgbench.from_sklearn(model, "inside"), dataset, out=tmp_path, **TEST).records
    outside = []
    for window in tdgbench.windows("outside", dataset, out=tmp_path, **TEST):
        model.fit(*(np.concatenate([getattr(rows, part) for rows in window.sources]) for part in "xy"))
        predict = getattr(model, "predict_proba", model.predict)
        outside += [target.submit(predict(target.x), ids=target.ids) for target in window.targets]

    def facts(records):
        return {(r.target, r.horizon, r.training_seed, r.data_checksum, r.rows): r.value for r in records}

    assert len(outside) == 4 and facts(outside) == pytest.approx(facts(inside), rel=1e-4)
    assert tdgbench.compare(tmp_path, "outside", "inside").duels[0].verdict == "unclear"
    assert set(tdgbench.load_predictions(tmp_path).method) == {"inside", "outside"}


def test_the_gate_passes_over_runs_that_it_cannot_repeat(tmp_path):
    tdgbench.run("constant", "moons", seeds=1, out=tmp_path)
    target = first_target(tmp_path, "moons")
    target.submit(np.full((200, 2), 0.5), ids=target.ids)
    assert [(own.method, own.outcome) for own in tdgbench.check(against=tmp_path).verdicts] == [("constant", "ok")]


@pytest.mark.parametrize("encoding", ["numbers", "native", "raw"])
def test_a_window_holds_nothing_of_the_labels_after_its_origin(encoding, tmp_path):
    def seen(data):
        [window] = tdgbench.windows("mine", data, horizon=2, seeds=1, encoding=encoding, out=tmp_path)
        return [*(a for rows in window.sources for a in (rows.x, rows.y)), window.targets[0].x]

    later = [dataclasses.replace(rows, y=-rows.y) for rows in shops().domains[-2:]]
    changed = dataclasses.replace(shops(), domains=[*shops().domains[:-2], *later])
    assert all(np.array_equal(a, b, equal_nan=True) for a, b in zip(seen(shops()), seen(changed), strict=True))
    assert not hasattr(first_target(tmp_path), "y")


def test_raw_windows_have_the_data_sets_own_values_and_changing_them_harms_no_score(tmp_path):
    data, truth = shops(), shops()
    for window in tdgbench.windows("last", data, encoding="raw", out=tmp_path, protocol="rolling", seeds=1):
        [target], last = window.targets, window.sources[-1]
        assert np.array_equal(last.y, truth.domains[window.origin].y) and target.x.shape == (20, 2)
        record = target.submit(last.y, ids=target.ids)
        assert record.value == pytest.approx(np.abs(last.y - truth.domains[record.target].y).mean())
        for rows in window.sources:
            rows.y[:] = 0


def test_predictions_can_come_back_later_by_name(tmp_path):
    def windows():
        return list(tdgbench.windows("mine", shops(), out=tmp_path, **TEST | {"seeds": 2}))

    saved = {target.name: (target.x[:, 1], target.ids) for window in windows() for target in window.targets}
    assert len(saved) == 8 and len({window.name for window in windows()}) == len(windows())
    assert not (tmp_path / "records").exists()
    for target in (target for window in windows() for target in window.targets):
        target.submit(saved[target.name][0], ids=saved[target.name][1])
    assert len(read_records(tmp_path)[0]) == 8


HALVES = np.full((80, 2), 0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p, ids: (p[2:], ids[2:]), r"nothing was predicted for 2 rows \(id 400, 401\)"),
        (lambda p, ids: (p, ids - 400), "nothing was predicted for 80 rows"),
        (lambda p, ids: (p, [*ids, 7]), r"no place for 1 row \(id 7\)"),
        (lambda p, ids: (p, [*ids, 403]), r"several predictions for 1 row \(id 403\)"),
        (lambda p, ids: (p, ids[::-1]), "another order than target.ids"),
        (lambda p, ids: (pd.DataFrame(p)[::-1], ids), "its index shows"),
        (lambda p, ids: (pd.DataFrame(p)[[1, 0]], ids), "columns are in another order"),
        (lambda p, ids: (p[1:], ids), r"shape \(79, 2\), and needs \(80, 2\)"),
        (lambda p, ids: (p.T, ids), r"shape \(2, 80\)"),
        (lambda p, ids: (p.argmax(axis=1), ids), r"np.eye\(2\)"),
        (lambda p, ids: (np.where(ids[:, None] == 405, np.nan, p), ids), r"NaN or infinity for 1 row \(id 405\)"),
        (lambda p, ids: (3 * p, ids), "do not sum to 1"),
        (lambda p, ids: (p.astype(str), ids), "must hold numbers"),
        (lambda p, ids: ([[0.5], [0.5, 0.5]], ids), "cannot be read"),
        (lambda p, ids: (None, ids), "must hold numbers"),
    ],
)
def test_an_unsound_prediction_is_refused_by_name_and_nothing_is_stored(change, message, tmp_path):
    target = first_target(tmp_path)
    prediction, ids = change(HALVES, target.ids)
    with pytest.raises(TdgError, match=f"blobs-t5-h1-s0 was not stored: .*{message}"):
        target.submit(prediction, ids=ids)
    assert not read_records(tmp_path)[0]


@given(st.permutations(range(6)))
def test_rows_are_taken_in_their_own_order_alone(order):
    ids, values = np.arange(10, 16), np.arange(6.0)
    if order == sorted(order):
        assert checked_submission(values[:, None], ids.tolist(), ids, ONE_VALUE).tolist() == values.tolist()
    else:
        with pytest.raises(TdgError, match="another order"):
            checked_submission(values[order], ids[order], ids, ONE_VALUE)


def test_a_class_that_the_sources_lack_gets_no_column_and_counts_as_an_error(tmp_path):
    x, task = np.zeros((4, 2)), Task("classification", (2,), ("a", "b", "c"))
    data = Dataset("late", [Domain(x, np.array([0, 2, 0, 2]), 0.0), Domain(x, np.array([1, 2, 2, 2]), 1.0)], task)
    [window] = tdgbench.windows("mine", data, seeds=1, out=tmp_path)
    assert window.task.classes == ("a", "c") and TWO_CLASSES.outputs == window.task.outputs
    assert window.targets[0].submit([[0, 1]] * 4, ids=window.targets[0].ids).value == 25


def test_the_tables_mark_an_outside_row_and_claim_nothing_of_its_search(tmp_path):
    data = [blobs_dataset(), line_dataset()]
    tdgbench.run("constant", data, seeds=1, out=tmp_path)
    for window in tdgbench.windows("mine", data, seeds=1, out=tmp_path, label="Mine"):
        [target] = window.targets
        target.submit(HALVES, ids=target.ids) if window.task.is_classification else window.skip("classes only")
    text = str(tdgbench.report(tmp_path))
    assert "Mine ‡" in text and "predicted outside tdgbench" in text and "classes only" in text
    assert "no search" not in text
    assert ["outside" in row["notes"] for row in csv_rows(tmp_path / "table1.csv")] == [False, False, True, True]


def test_a_forgotten_target_draws_a_warning(tmp_path, capsys):
    for window in tdgbench.windows("mine", blobs_dataset(), out=tmp_path, **TEST):
        window.targets[0].submit(HALVES, ids=window.targets[0].ids)
    assert "1 target of 4 got no prediction" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "offline"}, "give yours another name"),
        ({"method": "../up"}, "cannot name a method"),
        ({"method": "mine", "suite": "drfit"}, "did you mean 'drift'"),
        ({"method": "mine", "encoding": "text"}, "unknown encoding"),
        ({"method": "mine", "datasets": "moons", "settings": {"rate": np.nan}}, "JSON"),
    ],
)
def test_bad_arguments_are_refused_before_the_first_window(arguments, message, tmp_path):
    with pytest.raises(TdgError, match=message):
        tdgbench.windows(**arguments, out=tmp_path)
