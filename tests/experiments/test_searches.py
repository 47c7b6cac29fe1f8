"""A search keeps off the final periods, tries its ranges as given, and stores nothing after an accident."""

import importlib.metadata
import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import tdgbench
from tdgbench import TdgError, linear_range, log_range, setting
from tdgbench.core.protocols import Protocol
from tdgbench.store.folders import read_records
from tdgbench.store.tuned import read_tuned
from tests.toys import ONE_VALUE, line_dataset, rising_line

TWO_SUITES = tdgbench.Recipe(
    "line", ONE_VALUE, 12, lambda: rising_line(range(12)), final_periods={"paper": 1, "drift": 4}
)


@dataclass(frozen=True)
class ShiftConfig:
    shift: float = setting(0.5, "", linear_range(-1, 1))
    marker: str = setting("", "a file; while it exists, every trial but the first meets the accident that it names")


class Shift(tdgbench.Method):
    name = "shift"
    Config = ShiftConfig

    def fit(self, sources, task):
        if self.config.shift != 0.5 and Path(self.config.marker).is_file():
            if Path(self.config.marker).read_text() == "full GPU":
                import torch

                raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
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


@pytest.mark.parametrize(
    ("options", "newest"),
    [
        ({}, 7),
        ({"suite": "paper"}, 10),
        ({"suite": "standard"}, 10),
        ({"suite": "drift"}, 5),  # the origin of its first final period, three periods ahead
        ({"suite": "drift", "horizon": 1}, 7),
        ({"shared": True}, 7),
    ],
)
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


def test_a_full_gpu_is_not_held_against_a_trial(tmp_path, quick):
    (marker := tmp_path / "marker").write_text("full GPU")
    options = {"trials": 4, "settings": {"marker": str(marker)}, "out": tmp_path / "out"}
    broken = tdgbench.tune(Shift, line_dataset(), **options)
    assert not broken.chosen and len(broken.failed) == 3 and not (tmp_path / "out/tuned").exists()
    marker.unlink()
    assert tdgbench.tune(Shift, line_dataset(), **options).chosen
    assert all(record.ok for record in tried(tmp_path / "out"))


def test_a_search_names_the_version_of_optuna_that_proposed_its_trials(tmp_path, quick):
    tdgbench.tune(Shift, line_dataset(), trials=2, out=tmp_path)
    version = importlib.metadata.version("optuna")
    assert read_tuned(tmp_path / "tuned/shift.json")["line"].optuna == version
    assert {record.libraries["optuna"] for record in tried(tmp_path)} == {version}
