"""`Runner.forecasts`, and fitting in the calling process."""

import random
from pathlib import Path

import numpy as np
import pytest

from tdgbench import TdgError
from tdgbench.catalog.recipes import LoadedRecipe
from tdgbench.catalog.registry import Registry
from tdgbench.core.protocols import Forecast
from tdgbench.experiments.plan import plan
from tdgbench.experiments.runner import Runner
from tdgbench.store.folders import read_arrays
from tests.toys import line_dataset

PLUGIN = Path(__file__).with_name("plugin.py")
TWO_ORIGINS = [Forecast(4), Forecast(5), Forecast(5, 2)]


def planned(methods, folder, seeds=1, forecasts=TWO_ORIGINS, **options):
    entries = Registry(PLUGIN).select_methods(methods)
    return plan(entries, [LoadedRecipe(line_dataset())], seeds, folder, forecasts=forecasts, **options)


def test_forecasts_equal_a_workers_stored_predictions_and_leave_no_trace(tmp_path, capfd):
    runs = planned("shifted", tmp_path)
    python_state, numpy_state = random.getstate(), np.random.get_state()[1].copy()
    with Runner(None, in_process=True) as runner:
        predicted = runner.forecasts(runs)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")
    assert random.getstate() == python_state
    assert np.array_equal(np.random.get_state()[1], numpy_state)

    with Runner(tmp_path, jobs=1) as runner:
        records = runner.complete(runs)
    for run, record in zip(runs, records, strict=True):
        assert predicted[run].scale is None
        assert np.array_equal(predicted[run].prediction, read_arrays(tmp_path, record)["prediction"])


def test_forecasts_hash_no_rows_unless_fits_are_kept(tmp_path, monkeypatch):
    runs = planned("shifted", tmp_path)
    monkeypatch.setattr("tdgbench.hashing._canonical", lambda value: pytest.fail("an array or a task was hashed"))
    assert len(Runner(None, in_process=True).forecasts(runs)) == 3


def test_a_kept_fit_serves_a_later_runner(tmp_path):
    runs = planned("linear", tmp_path / "unused")
    first, second = (Runner(None, in_process=True, fit_folder=tmp_path) for _ in range(2))
    fitted, reused = first.forecasts(runs), second.forecasts(runs)
    assert (first.reused_fits, second.reused_fits) == (0, 2)
    assert all(np.array_equal(fitted[run].prediction, reused[run].prediction) for run in runs)


def test_a_method_that_does_not_apply_is_left_out_and_one_that_fails_is_named(tmp_path):
    runner = Runner(None, in_process=True)
    assert runner.forecasts(planned("smoothing", tmp_path)) == {}
    with pytest.raises(TdgError, match=r"shifted failed to predict period 5: ValueError: on purpose \(.*plugin.py"):
        runner.forecasts(planned("shifted", tmp_path, [1], [Forecast(5)], settings={"fault": "raise"}))
