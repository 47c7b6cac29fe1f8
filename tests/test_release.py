"""The two promises, on files that the first release wrote itself. fixtures/write_release_1.py made them."""

import csv
import dataclasses
import json
import random
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

import tdgbench
from tdgbench.cli import app
from tdgbench.store.folders import read_records
from tdgbench.store.tuned import read_tuned
from tests.reports.synthetic import csv_rows

pytestmark = pytest.mark.usefixtures("quick")
RELEASED_METHODS = 24


@pytest.fixture
def release(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("fixtures") / "release-1.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(line):
    result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.slow
def test_every_saved_model_predicts_what_it_did_and_survives_being_saved_again(release):
    expected = pd.read_csv("predicted.csv")
    assert len({name.partition(".")[0] for name in expected}) == RELEASED_METHODS
    for name, values in expected.items():
        tdgbench.load_model(f"models/{name}").save("again.tdg")
        for path in (f"models/{name}", "again.tdg"):
            found = tdgbench.predict(path, "new.csv")["prediction" if ".units." in name else "probability_yes"]
            assert found.tolist() == pytest.approx(values.tolist(), rel=1e-4, abs=1e-5), name


@pytest.mark.parametrize("folder", ["runs", "runs/rolling-h2", "backtest"])
def test_records_open_whole_and_give_the_tables_that_they_gave(release, folder):
    folder = release / folder
    records, damaged = read_records(folder)
    assert len(records) == len(list(folder.glob("records/*/*/*.json"))) > 0 and not damaged
    for record in records:
        stored = json.loads(next(filter(Path.exists, record.places(folder))).read_text())
        assert stored.items() <= (dataclasses.asdict(record) | {"format": 1}).items()
    before = {name: pd.read_csv(folder / name) for name in ("runs.csv", "table1.csv")}
    tdgbench.report(folder)
    for name, table in before.items():
        kept = table.drop(columns=["difference", "low", "high"], errors="ignore")
        pd.testing.assert_frame_equal(pd.read_csv(folder / name)[list(kept)], kept)
        assert next(csv.reader((folder / name).read_text().splitlines()))[: table.shape[1]] == list(table)


def test_an_old_record_gives_the_metrics_that_it_can_and_says_so_of_the_others(release):
    shown = " ".join(str(tdgbench.report("runs", metric="auc,rmse")).split())
    assert "2 of 2 runs cannot give auc: made before predictions were stored; run them again" in shown
    cells = {(row["method"], row["metric"]): row for row in csv_rows(release / "runs/table1.csv")}
    assert cells["trend", "auc"]["status"] == "no score"
    losses = np.load("runs/records/drifting-slope/constant/t7-s0.npz")["losses"]
    assert float(cells["constant", "rmse"]["mean"]) == pytest.approx(np.sqrt(np.mean(losses**2)))
    with pytest.raises(tdgbench.TdgError, match="hold no predictions"):
        tdgbench.load_predictions("runs")


def test_tuned_settings_open_whole_and_a_new_run_with_them_replaces_the_old_records(release):
    stored = json.loads(Path("runs/tuned/trend.json").read_text())["datasets"]["drifting-slope"]
    assert stored.items() <= dataclasses.asdict(read_tuned(Path("runs/tuned/trend.json"))["drifting-slope"]).items()
    before = read_records(release / "runs")[0]
    results = tdgbench.run("trend", "drifting-slope", seeds=2, out="runs", plugins="own_method.py")
    assert [record.settings for record in results.records] == [stored["settings"]] * 2
    after = read_records(release / "runs")[0]
    assert [record.value for record in after] == pytest.approx([record.value for record in before])
    assert len(list(release.glob("runs/records/*/*/*.json"))) == len(before)


@pytest.mark.parametrize("folder", ["runs", "runs/rolling-h2"])
def test_the_gate_passes_against_old_results(release, folder):
    assert "gate passes" in command(f"tdgbench check --against {folder} --plugin own_method.py")


def test_an_old_model_says_that_it_has_no_intervals(release):
    with pytest.raises(tdgbench.TdgError, match="saved by an earlier tdgbench"):
        tdgbench.predict(next(release.glob("models/constant.units.*")), "new.csv", interval=0.9)


def test_an_old_backtest_gives_its_advice(release):
    assert "tdgbench fit" in str(tdgbench.report("backtest"))


def test_fitting_leaves_the_callers_random_generators_alone(release):
    def draws(disturb):
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(1)
        disturb()
        return random.random(), np.random.rand(), torch.rand(1).item()

    def fit_and_load():
        options = {"method": "offline", "settings": {"steps": 2}, "seed": np.int64(3), "out": "m.tdg"}
        tdgbench.fit("sales.csv", time="date", target="units", **options)
        tdgbench.load_model("m.tdg")

    assert draws(fit_and_load) == draws(lambda: None)


def test_an_old_model_reads_a_fiscal_quarter_and_a_workbooks_percentages_as_it_was_trained_on_them(release):
    new = pd.read_csv("new.csv")[:1].assign(date="2023Q3", x=0.9)
    expected = tdgbench.predict("models/offline.units.tdg", new).prediction.tolist()
    fiscal = new.assign(date=pd.PeriodIndex(["2023Q3"], freq="Q-MAR"))
    assert tdgbench.predict("models/offline.units.tdg", fiscal).prediction.tolist() == expected
    with pd.ExcelWriter("new.xlsx") as book:
        new.to_excel(book, index=False)
        book.sheets["Sheet1"]["B2"].number_format = "0%"
    assert tdgbench.predict("models/offline.units.tdg", "new.xlsx").prediction.tolist() == pytest.approx(expected)
