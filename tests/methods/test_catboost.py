from dataclasses import replace

import numpy as np
import pytest

from tdgbench import Domain, State, Task, TdgError
from tdgbench.methods.catboost_trees import CatBoost
from tests.toys import ONE_VALUE, TWO_CLASSES, error, harnessed, rising_line

pytest.importorskip("catboost")
QUICK = {"trees": 40, "learning_rate": 0.3, "column_share": 1.0}


def predicted(model, rows):
    return model.predict(np.array(rows, float), np.full(len(rows), 9.0))


def test_it_keeps_the_last_level_and_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *sources, target = rising_line(rate=1)
    model = harnessed(CatBoost, sources, ONE_VALUE, **QUICK)
    model.export_state()
    assert error(model, target) == pytest.approx(1, abs=0.25)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("metric", "expected"), [("mae", 0), ("rmse", 1)])
def test_a_skewed_target_gets_its_median_for_mae_and_its_mean_for_rmse(metric, expected):
    skewed = Domain(np.float32([[0, 0]] * 40 + [[1, 1]] * 40), np.float32([0, 0, 0, 4] * 20), 0.0)
    model = harnessed(CatBoost, [skewed], ONE_VALUE.for_metric(metric), **QUICK)
    assert predicted(model, [[0, 0]]) == pytest.approx([expected], abs=0.1)


def test_categories_gaps_and_large_numbers_are_learnt_and_saved():
    rng, task = np.random.default_rng(0), Task("regression", (3,), categorical=(0,))
    code, gap, late = rng.integers(6, size=600), rng.random(600) < 0.3, rng.integers(2, size=600)
    sources = [
        Domain(np.column_stack([code, np.where(gap, np.nan, 1), 1e9 + late]), code % 2 + 2.0 * gap + 4 * late, 0)
    ]
    model, loaded = harnessed(CatBoost, sources, task.for_metric("rmse"), **QUICK), CatBoost()
    loaded.source_times = model.source_times
    loaded.import_state(model.export_state(), task)
    rows = [[4, 1, 1e9], [3, 1, 1e9], [4, np.nan, 1e9], [4, 1, 1e9 + 1], [np.nan, 1, 1e9]]
    *known, unseen = predicted(loaded, rows)
    assert known == pytest.approx([0, 1, 2, 4], abs=0.2) and -0.2 < unseen < 1.2
    assert np.array_equal(predicted(loaded, rows), predicted(model, rows))


def test_a_column_of_many_categories_is_learnt_from_its_labels_after_loading_too():
    codes, task = np.arange(6000) % 300, Task("classification", (1,), (0, 1), categorical=(0,))
    source = Domain(codes[:, None].astype(np.float32), codes % 2, 0.0)
    model, loaded = harnessed(CatBoost, [source], task, **QUICK), CatBoost()
    loaded.source_times = model.source_times
    loaded.import_state(model.export_state(), task)
    assert error(loaded, source) == 0


def test_a_gap_in_a_column_that_had_none_counts_as_the_median():
    sources = rising_line(rate=0)
    model = harnessed(CatBoost, sources, ONE_VALUE, **QUICK)
    assert predicted(model, [[np.nan, 0]]) == pytest.approx([0], abs=0.3)


@pytest.mark.parametrize("seen", [[2], [1, 3], [0, 2, 3]])
def test_classes_that_the_sources_lack_get_no_probability(seen):
    y = np.repeat(seen, 30)
    sources = [Domain(np.column_stack([y, np.arange(len(y)) % 2.0]), y, 0.0)]
    model = harnessed(CatBoost, sources, Task("classification", (2,), (0, 1, 2, 3)), **QUICK)
    probabilities = predicted(model, [[label, 0] for label in seen])
    assert probabilities.argmax(axis=1).tolist() == seen
    assert probabilities[:, seen].sum(axis=1) == pytest.approx(1)


def test_under_the_balanced_error_a_rare_class_is_named_where_it_is_commoner_than_usual():
    x = np.tile(np.float32([[0, 0], [1, 0]]), (500, 1))
    source = Domain(x, (np.random.default_rng(0).random(1000) < 0.01 + 0.2 * x[:, 0]).astype(int), 0.0)
    for metric, expected in [("error_pct", [0, 0]), ("balanced_error_pct", [0, 1])]:
        model = harnessed(CatBoost, [source], TWO_CLASSES.for_metric(metric), **QUICK)
        assert error(model, replace(source, x=x[:2], y=np.array(expected))) == 0


def test_a_truncated_model_is_refused():
    state = harnessed(CatBoost, rising_line(), ONE_VALUE, trees=2).export_state()
    with pytest.raises(TdgError, match="checksum"):
        CatBoost().import_state(State(state.arrays | {"model": state.arrays["model"][:-9]}, state.values), ONE_VALUE)
