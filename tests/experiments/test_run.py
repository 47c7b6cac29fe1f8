import csv
import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import tdgbench
from tdgbench import Domain, TdgError
from tdgbench.catalog.registry import Registry
from tdgbench.experiments.machine import installed_versions
from tdgbench.experiments.plan import plan
from tdgbench.experiments.runner import Runner
from tdgbench.store.folders import read_arrays, read_records
from tests.toys import blobs_dataset, command, line_dataset, wait_for

pytestmark = pytest.mark.slow

PLUGIN = Path(__file__).with_name("plugin.py")
FIXTURES = Path(__file__).parents[1] / "fixtures"
SHIFTED = ["run", "--plugin", PLUGIN, "--methods", "shifted", "--datasets", "drifting-slope"]
TOKEN = {"steps": 5, "pretrain_steps": 5}


def run(out, seeds=2, plugins=PLUGIN, **options):
    return tdgbench.run("shifted", line_dataset(), seeds=seeds, out=out, plugins=plugins, **{"jobs": 1} | options)


def rows_of(folder):
    return list(csv.DictReader((folder / "runs.csv").read_text().splitlines()))


def test_the_score_is_in_the_targets_units_and_equals_the_mean_row_loss(tmp_path, quick):
    [record] = run(tmp_path, seeds=1).records
    assert record.value == pytest.approx(0.5, abs=0.05)  # the level rises by 0.5 a domain
    rows = tdgbench.load_predictions(tmp_path)
    assert (rows.prediction - rows.label).abs().mean() == pytest.approx(record.value)
    [row] = rows_of(tmp_path)
    assert (row["method"], row["target"], row["status"], row["metric"]) == ("shifted", "5", "ok", "mae")


def test_replacing_the_targets_labels_changes_no_prediction(tmp_path, quick):
    data = blobs_dataset()
    last = data.domains[-1]
    flipped = dataclasses.replace(data, name="flipped", domains=[*data.domains[:-1], Domain(last.x, 1 - last.y, 5.0)])
    runs = plan(
        Registry().select_methods("baselines,ctot"),
        Registry().select_datasets([data, flipped]),
        1,
        tmp_path,
        settings=TOKEN,
    )
    with Runner(None, jobs=1) as runner:
        predictions = np.array([read_arrays(tmp_path, record)["prediction"] for record in runner.complete(runs)])
    assert np.array_equal(predictions[:5], predictions[5:])


def test_a_score_depends_on_neither_the_workers_nor_the_other_runs(tmp_path):
    options = {"datasets": "moons", "settings": TOKEN}
    together = tdgbench.run("offline,ctot", seeds=2, jobs=2, out=tmp_path / "a", **options).records
    [alone] = tdgbench.run("ctot-sde", seeds=[1], jobs=1, out=tmp_path / "b", **options).records
    runs = [("a", together[-1]), ("b", alone), ("a", together[-2])]
    among_others, by_itself, other_seed = (read_arrays(tmp_path / name, record)["prediction"] for name, record in runs)
    assert np.array_equal(among_others, by_itself)
    assert not np.array_equal(among_others, other_seed)


def test_only_new_changed_or_damaged_runs_are_made(tmp_path, capsys, quick):
    plugin, log, out = Path(shutil.copy(PLUGIN, tmp_path)), tmp_path / "log", tmp_path / "out"
    log.mkdir()

    def fits(seeds, **settings):
        before = len(list(log.iterdir()))
        run(out, seeds, plugin, settings={"log": str(log), **settings})
        return len(list(log.iterdir())) - before

    assert [fits(2), fits(2, shift=0), fits(3), fits(3, shift=0.1)] == [2, 0, 1, 3]
    plugin.write_text(plugin.read_text().replace("0.01", "0.02"))
    assert fits(3) == 3
    [edited] = [path.parent for path in out.rglob("paper-t5-h1-s0.json") if '"shift": 0.0' in path.read_text()]
    (edited / "paper-t5-h1-s0.json").write_text('{"format": 1, "meth')
    (edited / "paper-t5-h1-s1.npz").write_bytes(b"")
    assert fits(3) == 2
    assert "t5-h1-s0.json is damaged" in capsys.readouterr().err
    assert len(rows_of(out)) == 6  # Each value of `shift` has its row.


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "on purpose (" + str(PLUGIN)), ("nan", "NaN"), ("kill", "died (SIGKILL)")]
)
def test_one_failure_is_recorded_with_its_cause_and_the_others_finish(tmp_path, fault, cause):
    result = command(*SHIFTED, "--seeds", 3, "--jobs", 1, "--set", f"fault={fault}", "--out", tmp_path)
    assert result.returncode == 1
    assert [row["status"] for row in rows_of(tmp_path)] == ["ok", "failed", "ok"]
    assert cause in rows_of(tmp_path)[1]["reason"]
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_loses_only_the_run_in_flight_and_leaves_no_worker(tmp_path, stop):
    out = tmp_path / "out"
    arguments = [
        *SHIFTED,
        "--seeds",
        3,
        "--jobs",
        1,
        "--set",
        "fault=hang once",
        "--set",
        f"log={tmp_path}",
        "--out",
        out,
    ]
    driver = subprocess.Popen(
        [sys.executable, "-m", "tdgbench", *map(str, arguments)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    worker = psutil.Process(int(wait_for(lambda: list(tmp_path.glob("1-*")))[0].name.split("-")[1]))
    driver.send_signal(stop)
    assert driver.wait(60) in (130, -signal.SIGKILL)
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)

    assert command(*arguments).returncode == 0
    assert [len(list(tmp_path.glob(f"{seed}-*"))) for seed in range(3)] == [1, 2, 1]


def test_a_class_defined_on_the_spot_runs_in_the_workers(tmp_path):
    class Zero(tdgbench.Method):
        name = "zero"
        tasks = ("regression",)

        def fit(self, sources, task):
            sources[0].y[:] = np.nan  # its own copy

        def predict(self, x, time):
            return np.zeros(len(x))

    data = line_dataset()
    skipped, done = tdgbench.run(Zero, [data, blobs_dataset()], seeds=1, out=tmp_path).records
    mean = np.mean([domain.y for domain in data.domains[:-1]])
    assert done.value == pytest.approx(np.abs(data.domains[-1].y - mean).mean(), rel=1e-5)
    assert (skipped.status, skipped.reason) == ("skipped", "regression only")


def test_another_protocol_goes_to_a_folder_of_its_own(tmp_path, quick):
    run(tmp_path, 1)
    run(tmp_path, 1, protocol="rolling")
    assert [[row["target"] for row in rows_of(f)] for f in (tmp_path, tmp_path / "rolling")] == [["5"], ["3", "4", "5"]]


def test_missing_data_is_marked_unless_it_was_demanded(tmp_path, monkeypatch, capsys, quick):
    monkeypatch.setenv("TDGBENCH_DATA", str(tmp_path / "empty"))
    results = tdgbench.run("constant", seeds=1, out=tmp_path)
    assert [record.status for record in results.records] == ["ok", *["skipped"] * 6]
    assert "missing" in str(results)
    assert str(tmp_path / "empty/elec2/electricity.arff") in capsys.readouterr().err
    for demand in ({"strict": True}, {"datasets": "elec2"}):
        with pytest.raises(tdgbench.DataUnavailable, match=r"electricity\.arff"):
            tdgbench.run("constant", seeds=1, out=tmp_path, **demand)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "ctot_sde"}, "unknown method 'ctot_sde'; did you mean 'ctot-sde'"),
        ({"datasets": "Elec"}, "did you mean 'elec2'"),
        ({"settings": {"kl_wieght": 1}}, "did you mean 'kl_weight'"),
        ({"settings": {"offline.latent": 1}}, "unknown setting 'latent'"),
        ({"protocol": "valid"}, "did you mean 'validation'"),
        ({"seeds": 10**9}, "between 1 and"),
        ({"jobs": 0}, "at least 1"),
        ({"time_limit": 0}, "above 0"),
        ({"time_limit": 9, "scheduler": "tcp://127.0.0.1:1"}, "leave one out"),
        ({"device": "gpu"}, "unknown device"),
        ({"device": "cuda:99"}, "not available"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(TdgError, match=message):
        tdgbench.run(out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_help_a_report_and_a_finished_run_load_neither_torch_nor_data(tmp_path):
    arguments = [
        "run",
        "--methods",
        "offline",
        "--datasets",
        "moons",
        "--seeds",
        1,
        "--set",
        "steps=3",
        "--out",
        tmp_path,
    ]
    assert command(*arguments).returncode == 0
    for words in (["--help"], ["report", tmp_path], arguments):
        result = command(*words, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert result.returncode == 0
        assert "numpy" in imported
        assert not imported & {"torch", "sklearn"}  # scikit-learn generates 2-Moons


def test_records_of_format_1_open_whole():
    [record], damaged = read_records(FIXTURES / "records-v1")
    stored = json.loads(record.places(FIXTURES / "records-v1")[1].read_text())
    assert not damaged
    assert stored.items() <= (dataclasses.asdict(record) | {"format": 1}).items()
    assert read_arrays(FIXTURES / "records-v1", record)["losses"].mean() == pytest.approx(record.value)


def test_a_record_of_a_later_format_is_refused_and_kept(tmp_path, quick):
    path = run(tmp_path, 1).records[0].path(tmp_path)
    path.write_text('{"format": 99}')
    with pytest.raises(TdgError, match="upgrade tdgbench"):
        run(tmp_path, 1)
    assert path.read_text() == '{"format": 99}'


def test_a_run_past_the_time_limit_fails_and_the_others_finish(tmp_path):
    records = run(tmp_path, 3, settings={"fault": "hang in C"}, time_limit=2).records
    assert [record.status for record in records] == ["ok", "failed", "ok"]
    assert "time limit of 2 seconds" in records[1].reason and "go_wrong" in records[1].traceback


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker ends when its C call does")
def test_a_second_command_waits_for_the_folder_and_a_killed_driver_leaves_nothing_behind(tmp_path, quick, capsys):
    (scratch := tmp_path / "scratch").mkdir()
    words = [*SHIFTED, "--jobs", 1, "--set", "fault=hang in C", "--set", f"log={tmp_path}", "--out", tmp_path / "out"]
    driver = subprocess.Popen(
        [sys.executable, "-m", "tdgbench", *map(str, words)], env=os.environ | {"TMPDIR": scratch}
    )
    worker = psutil.Process(int(wait_for(lambda: list(tmp_path.glob("1-*")))[0].name.split("-")[1]))
    with ThreadPoolExecutor() as thread:
        try:
            second = thread.submit(tdgbench.run, "constant", "drifting-slope", seeds=1, out=tmp_path / "out")
            wait_for(lambda: "waiting for it to end" in capsys.readouterr().err)
            assert not list(tmp_path.glob("out/records/*/constant"))
        finally:
            driver.kill()
        assert second.result(60).records[0].ok
    driver.wait()
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    wait_for(lambda: not list(scratch.glob("tdgbench-*")))


def test_a_plug_ins_own_backbone_reaches_the_workers_and_an_edit_to_it_is_noticed(tmp_path):
    plugin = Path(shutil.copy(PLUGIN.with_name("backbone.py"), tmp_path))
    options = {"seeds": 1, "jobs": 1, "plugins": plugin, "out": tmp_path, "settings": {"steps": 200}}
    assert tdgbench.run("offline", "squares", **options).records[0].value < 0.1
    before = Registry(plugin).datasets["squares"].identity
    plugin.write_text(plugin.read_text().replace("x.square()", "x.abs()"))
    assert Registry(plugin).datasets["squares"].identity != before


def test_a_library_folder_without_metadata_has_no_effect(tmp_path, monkeypatch, quick):
    for name in ("broken", "lightgbm"):
        (tmp_path / f"{name}-1.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    installed_versions.cache_clear()
    [record] = run(tmp_path / "out", 1, jobs=-1).records
    installed_versions.cache_clear()
    assert record.ok and record.libraries["numpy"] == np.__version__ and record.processor
