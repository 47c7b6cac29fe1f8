"""Files of the current formats keep opening. format-2.zip has runs, their packed form, tuned settings and a model."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import tdgbench
from tdgbench.store.tuned import read_tuned


def test_files_of_format_2_give_what_they_gave(tmp_path, quick):
    shutil.unpack_archive(Path(__file__).with_name("fixtures") / "format-2.zip", tmp_path)
    runs = pd.read_csv(tmp_path / "runs/runs.csv")
    for folder in ("runs", "packed"):
        assert "Drifting slope" in str(tdgbench.report(tmp_path / folder))
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / folder / "runs.csv")[list(runs)], runs)

    rows = tdgbench.load_predictions(tmp_path / "runs").eval("error = abs(prediction - label)")
    assert sorted(rows.groupby(["method", "target", "horizon"]).error.mean()) == pytest.approx(sorted(runs.value))
    assert read_tuned(tmp_path / "runs/tuned/trend.json")["drifting-slope"].metric == "mae"
    expected = pd.read_csv(tmp_path / "predicted.csv").prediction.tolist()
    assert tdgbench.predict(tmp_path / "model.tdg", tmp_path / "new.csv").prediction.tolist() == pytest.approx(expected)
