"""What a method's author works with: the debugger, curves, times and memory, and the check on tested rows."""

import os
import sys
import time as clock
import traceback
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdgbench
from tdgbench.catalog.registry import Registry
from tdgbench.core import curves
from tdgbench.experiments.plan import plan
from tdgbench.experiments.runner import Runner
from tdgbench.store.folders import read_records
from tests.toys import blobs_dataset, command, line_dataset

PLUGIN = Path(__file__).with_name("plugin.py")


class Zero(tdgbench.Method):
    def fit(self, sources, task):
        pass

    def predict(self, x, time):
        return np.zeros(len(x))


def completed(method, folder, dataset=None, seeds=1, **options):
    registry = Registry()
    runs = plan(registry.select_methods(method), registry.select_datasets(dataset or line_dataset()), seeds, folder)
    return Runner(folder, in_process=True, **options).complete(runs)


def test_debug_raises_the_methods_own_error_and_fits_a_finished_run_again(tmp_path):
    class Moody(Zero):
        name = "moody"

        def fit(self, sources, task):
            self.cached("stage", 0, lambda: {"one": np.ones(1) * {"": 1}[os.environ.get("MOOD", "")]})

    assert completed(Moody, tmp_path)[0].ok
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyError, match="bad") as raised:
        patch.setenv("MOOD", "bad")
        completed(Moody, tmp_path, debug=True)
    assert traceback.extract_tb(raised.tb)[-1].filename == __file__
    assert read_records(tmp_path)[0][0].ok


@pytest.mark.slow
def test_a_breakpoint_gives_a_prompt_with_debug_and_advice_with_its_traceback_without(tmp_path):
    plugin = tmp_path / "mine.py"
    plugin.write_text(
        PLUGIN.read_text().replace("        if self.seed == 1:", "        breakpoint()\n        if False:")
    )
    words = ["run", "--plugin", plugin, "--methods", "shifted", "--datasets", "drifting-slope", "--seeds", 1]
    stopped = command(*words, "--out", tmp_path, "--debug", input="p f'{self.name}, {len(self.line)}'\nq\n")
    assert "(Pdb) 'shifted, 2'" in stopped.stdout
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (130, False)

    failed = command(*words, "--out", tmp_path, "--jobs", 1, env=os.environ | {"TDGBENCH_TRACEBACK": "1"})
    assert failed.returncode == 1
    assert "use `run --debug`" in failed.stderr
    assert f'File "{plugin}"' in failed.stderr


def test_curves_are_stored_also_from_a_cached_stage_and_from_a_fit_that_fails(tmp_path):
    class Logging(Zero):
        name = "logging"

        def fit(self, sources, task):
            self.cached("stage", 0, lambda: self.log("early", np.float32(7)) or {})
            for value in (3, 2.5, np.nan):
                self.log("loss", value)
            if self.seed == 1:
                self.log("loss", np.ones(2))

    completed(Logging, tmp_path, line_dataset("first"), seeds=2)
    completed(Logging, tmp_path, line_dataset("second"))
    assert len(list(tmp_path.glob(".cache/stages/*"))) == 2
    first, failed, from_cache = read_records(tmp_path)[0]
    expected = {"early": {"steps": [1], "values": [7]}, "loss": {"steps": [1, 2, 3], "values": [3, 2.5, None]}}
    assert first.curves == failed.curves == from_cache.curves == expected
    assert "one number at a time, not an array of shape (2,)" in failed.reason


@given(st.integers(1, 5000))
def test_a_curve_of_any_length_keeps_its_end_and_its_mean_in_a_bounded_size(length):
    [curve] = curves.thinned({"count": list(range(length))}).values()
    assert len(curve["steps"]) == len(curve["values"])
    assert min(length, curves.MOST_POINTS / 2) <= len(curve["steps"]) <= curves.MOST_POINTS
    assert curve["steps"][-1] == length
    widths = np.diff(curve["steps"], prepend=0)
    assert len(set(widths[:-1])) <= 1
    assert np.average(curve["values"], weights=widths) == pytest.approx((length - 1) / 2)


def test_a_name_for_each_step_is_refused():
    with curves.recording({}), pytest.raises(tdgbench.TdgError, match="keep one name"):
        for step in range(100):
            curves.log(f"loss {step}", 1.0)


def test_fitting_and_predicting_are_timed_apart_and_each_run_has_its_own_peak(tmp_path, monkeypatch):
    spent = np.zeros(2)
    monkeypatch.setattr("tdgbench.experiments.jobs.clocks", spent.copy)
    monkeypatch.setattr(clock, "spend", spent.__iadd__, raising=False)

    class Costly(Zero):
        name = "costly"

        def fit(self, sources, task):
            clock.spend([6, 5])
            np.ones(100_000_000 if self.seed == 0 else 1, np.uint8)

        def predict(self, x, time):
            clock.spend([3, 2])
            return np.zeros(len(x))

    large, small = completed(Costly, tmp_path, seeds=2)
    assert (large.fit_seconds, large.predict_seconds, large.cpu_seconds, large.seconds) == (5, 2, 7, 9)
    if sys.platform == "linux":
        assert large.peak_memory > 90e6 > 20e6 > small.peak_memory


@pytest.mark.parametrize(
    "answer",
    [
        lambda x: (x - x.mean(axis=0))[:, 0],
        lambda x: x[:, 0] / np.abs(x).max(),
        lambda x: np.convolve(x[:, 0], [0.1, 0.9], "same"),
        lambda x: (x[:, 0] > np.median(x[:, 0])).astype(float),
    ],
    ids=["centred", "scaled", "smoothed", "split at the median"],
)
def test_a_method_that_looks_at_other_tested_rows_fails(tmp_path, answer):
    class Peeking(Zero):
        name = "peeking"

        def predict(self, x, time):
            return answer(x)

    [record] = completed(Peeking, tmp_path)
    assert record.status == "failed"
    assert "with the other rows passed to predict" in record.reason


@pytest.mark.parametrize("generator", [lambda method: np.random, lambda method: method.generator])
def test_a_method_that_draws_noise_for_each_row_is_not_taken_for_one_that_looks(tmp_path, generator):
    class Noisy(Zero):
        name = "noisy"

        def fit(self, sources, task):
            self.generator = np.random.default_rng(self.seed)

        def predict(self, x, time):
            return generator(self).dirichlet([1, 1], len(x))

    assert all(record.ok and record.rows_checked for record in completed(Noisy, tmp_path, blobs_dataset(), seeds=3))


def test_a_record_names_the_optional_libraries_that_its_run_used(tmp_path, quick):
    class Needy(Zero):
        name = "needy"
        requires = ("pytest",)

    registry = Registry()
    [used] = completed(Needy, tmp_path)
    [plain] = completed("constant", tmp_path / "plain")
    assert used.libraries["pytest"] == pytest.__version__
    assert not {"pytest", "optuna", "transformers"} & plain.libraries.keys()
    [encoded] = plan(registry.select_methods("linear"), registry.select_datasets("huffpost"), 1, tmp_path)
    assert "transformers" in encoded.driver_libraries

    tdgbench.tune("shifted", line_dataset(), trials=1, out=tmp_path, plugins=PLUGIN)
    [trial] = read_records(tmp_path / "tuning/trial-000")[0]
    assert "optuna" in trial.libraries


def test_a_plug_in_may_list_its_recipes(tmp_path):
    plugin = tmp_path / "recipes.py"
    plugin.write_text(
        "from tests.toys import line_dataset\n"
        "LINES = [line_dataset(f'line-{rate}', rate=rate) for rate in (1, 2)]\n"
        "FIRST = LINES[0]\n"
        "MORE = {'third': line_dataset('line-3')}\n"
    )
    assert {"line-1", "line-2", "line-3"} <= Registry(plugin).datasets.keys()
