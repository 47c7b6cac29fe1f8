"""A search keeps off the final periods, tries its ranges as given, and stores nothing after an accident."""

import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import tdgbench
from tdgbench import TdgError, linear_range, log_range, setting
from tdgbench.catalog.registry import Registry
from tdgbench.core.protocols import Protocol
from tdgbench.experiments.plan import plan
from tdgbench.store.folders import read_records
from tests.toys import ONE_VALUE, line_dataset, rising_line

TWO_SUITES = tdgbench.Recipe(
    "line", ONE_VALUE, 12, lambda: rising_line(range(12)), final_periods={"paper": 1, "drift": 4}
)


@dataclass(frozen=True)
class ShiftConfig:
    shift: float = setting(0.5, "", linear_range(-1, 1))
    marker: str = setting("", "a file; while it exists, every trial but the first kills its worker")


class Shift(tdgbench.Method):
    name = "shift"
    Config = ShiftConfig

    def fit(self, sources, task):
        if self.config.shift != 0.5 and Path(self.config.marker).is_file():
            os.kill(os.getpid(), signal.SIGKILL)

    def predict(self, x, time):
        return np.full(len(x), self.config.shift)


def tried(out):
    return [record for folder in sorted(out.glob("tuning/*-*")) for record in read_records(folder)[0]]


@pytest.mark.parametrize("folds", [1, 2, 4, 6])
def test_validation_never_tests_a_final_period_of_any_suite(folds):
    for recipe in tdgbench.list().datasets:
        final = {"drift": recipe.most_folds or 4, "panel": recipe.most_folds}.get(recipe.group, 1)
        if recipe.domain_count > folds + final + 2:
            last = max(forecast.target for forecast in recipe.forecasts(Protocol.given("validation", folds)))
            assert last < recipe.domain_count - final, recipe.name


@pytest.mark.parametrize(("options", "newest"), [({}, 7), ({"suite": "paper"}, 10), ({"shared": True}, 7)])
def test_a_search_keeps_off_its_suites_final_periods_or_else_the_most(tmp_path, quick, options, newest):
    tdgbench.tune(Shift, TWO_SUITES, trials=3, out=tmp_path, **options)
    assert max(record.target for record in tried(tmp_path)) == newest


def test_a_suite_that_a_data_set_is_not_in_is_refused(tmp_path):
    with pytest.raises(TdgError, match="unknown suite of line 'drfit'; did you mean 'drift'"):
        tdgbench.tune(Shift, TWO_SUITES, suite="drfit", out=tmp_path)


def test_a_range_below_zero_is_searched(tmp_path, quick):
    assert not tdgbench.tune(Shift, line_dataset(), out=tmp_path).failed
    assert -1 <= min(record.settings["shift"] for record in tried(tmp_path)) < 0


@pytest.mark.parametrize(
    ("name", "space", "kind"),
    [
        ("min_samples_leaf", linear_range(0.01, 0.3), float),
        ("min_samples_leaf", log_range(5, 40), int),
        ("max_depth", linear_range(2, 12), int),
        ("max_features", log_range(0.1, 1.0), float),
    ],
)
def test_an_estimators_range_is_searched_as_given(tmp_path, quick, name, space, kind):
    tree = tdgbench.from_sklearn(DecisionTreeRegressor(), "tree", space={name: space})
    tdgbench.tune(tree, line_dataset(), trials=6, out=tmp_path)
    default, *values = [record.settings[name] for record in tried(tmp_path) if record.seed == 1000]
    assert default == DecisionTreeRegressor().get_params()[name] and all(record.ok for record in tried(tmp_path))
    assert len(set(values)) == 5 and all(type(v) is kind and space.values[0] <= v <= space.values[1] for v in values)


@pytest.mark.slow
def test_a_search_that_loses_a_worker_stores_nothing_and_resumes_to_the_same_choice(tmp_path):
    (marker := tmp_path / "marker").touch()
    method = type("Shift", (Shift,), {"name": "shift", "__module__": "__main__"})
    options = {"trials": 2, "settings": {"marker": str(marker)}, "jobs": 1}
    broken = tdgbench.tune(method, line_dataset(), out=tmp_path / "out", **options)
    assert not broken.chosen and "died" in broken.failed[0].reason and not (tmp_path / "out/tuned").exists()
    marker.unlink()
    resumed, whole = (tdgbench.tune(method, line_dataset(), out=tmp_path / n, **options) for n in ("out", "whole"))
    assert resumed == whole and resumed.chosen


@pytest.mark.parametrize(
    ("version", "complete", "loss"), [(1, False, "paper"), (2, False, "metric"), (2, True, "paper")]
)
def test_a_former_value_is_for_tuned_settings_from_before_the_setting(tmp_path, version, complete, loss):
    [method], [house] = Registry().select_methods("offline"), Registry().select_datasets("house")
    settings = {k: v for k, v in method.defaults(house.task).items() if k == "steps" or (complete and k != "loss")}
    entry = {"settings": settings, "validated_on": 5, "trials": 12, "score": 7.5, "default_score": 9.0}
    (tmp_path / "offline.json").write_text(json.dumps({"format": version, "datasets": {"house": entry}}))
    assert plan([method], [house], 1, tmp_path, tuned=[tmp_path])[0].settings["loss"] == loss
