import dataclasses
from pathlib import Path

import numpy as np
import pytest

import tdgbench
from tdgbench import Domain, TdgError
from tdgbench.catalog.registry import Registry, package_folder
from tdgbench.core.protocols import Protocol
from tdgbench.experiments.plan import plan
from tdgbench.experiments.tuning.proposals import Proposer
from tdgbench.store.folders import read_records
from tdgbench.store.tuned import Tuned, tuned_folders, write_tuned
from tests.toys import ONE_VALUE, TWO_CLASSES, line_dataset

PLUGIN = Path(__file__).with_name("plugin.py")


pytestmark = pytest.mark.usefixtures("quick")


def tune(out, data=None, **options):
    return tdgbench.tune("shifted", data or line_dataset(), out=out, plugins=PLUGIN, **{"jobs": 1} | options)


def trials_of(out):
    rows = (out / "tuning/trials/shifted/line.csv").read_text().splitlines()[1:]
    return [row.split(",")[:5] + row.split(",")[6:] for row in rows]  # without the seconds


def test_the_search_finds_the_shift_and_the_run_uses_it(tmp_path):
    [tuned] = tune(tmp_path).chosen.values()
    assert tuned.default_score == pytest.approx(0.3, abs=0.1)  # the best read-out alone
    assert tuned.score < 0.06
    [record] = tdgbench.run("shifted", line_dataset(), seeds=1, out=tmp_path, plugins=PLUGIN).records
    assert (record.settings, record.trials, record.validated_on, record.target) == (tuned.settings, 12, 4, 5)
    assert record.value < 0.15
    tests = {(trial[-1], trial[1], trial[2]) for trial in trials_of(tmp_path)}
    assert tests == {("trial", "4", "1000"), ("check", "4", "1001"), ("check", "3", "1002"), ("check", "2", "1003")}
    assert "the search had 36 looks" in (tmp_path / "table1.md").read_text()


@pytest.mark.slow
def test_neither_the_target_nor_the_workers_nor_a_pause_influence_the_search(tmp_path, monkeypatch):
    data, rng = line_dataset(), np.random.default_rng(0)
    noise = Domain(1e3 * rng.normal(size=(7, 2)), 1e3 * rng.normal(size=7), 99.0)
    tune(tmp_path / "plain", data)
    monkeypatch.undo()  # real workers
    for trials in (6, 12):
        tune(tmp_path / "other", dataclasses.replace(data, domains=[*data.domains[:-1], noise]), trials=trials, jobs=2)
    assert trials_of(tmp_path / "plain") == trials_of(tmp_path / "other")
    assert len(trials_of(tmp_path / "plain")) == 24


def test_read_outs_need_no_fit_and_finished_trials_are_not_repeated(tmp_path):
    for trials in (3, 5):
        tune(tmp_path / "out", trials=trials, settings={"log": str(tmp_path)})
        assert len(list(tmp_path.glob("1000-*"))) == trials


@pytest.mark.parametrize(("protocol", "shifts"), [("paper", [0.7]), ("validation", [0.0]), ("rolling", [0.0] * 3)])
def test_tuned_settings_stay_off_a_target_that_they_have_seen(tmp_path, protocol, shifts):
    write_tuned(tmp_path, "shifted", "line", Tuned({"shift": 0.7}, 4, 12, 0.1, 0.5))
    registry = Registry(PLUGIN)
    chosen = registry.select_methods("shifted"), registry.select_datasets(line_dataset())
    runs = plan(*chosen, 1, tmp_path, protocol=Protocol.given(protocol), tuned=[tmp_path])
    assert [run.settings["shift"] for run in runs] == shifts


def test_the_shipped_settings_cover_the_leaderboard_with_one_budget_and_serve_the_ablations(tmp_path):
    registry = Registry()
    chosen = registry.select_methods("all"), registry.select_datasets(None)
    planned = plan(*chosen, 1, tmp_path, tuned=tuned_folders(tmp_path))
    shipped = {(record.method, record.dataset) for record in read_records(package_folder("reference"))[0] if record.ok}
    searched = [run for run in planned if run.method.settings]
    runs = [
        run for run in searched if run.method.group == "ablations" or (run.method.name, run.dataset.name) in shipped
    ]
    validate_as_they_fit = {"blend", "trend-trees", "tuned-trees"}
    assert {run.method.name for run in runs if not run.tuned} == validate_as_they_fit
    budgets = {(run.tuned.trials, run.forecast.target - run.tuned.validated_on) for run in runs if run.tuned}
    assert budgets == {(12, 1)}
    parents = {run.dataset: run.settings for run in runs if run.method.name == "ctot-sde"}
    assert all(run.settings.items() <= parents[run.dataset].items() for run in runs if run.method.group == "ablations")


@pytest.mark.parametrize("task", [TWO_CLASSES, ONE_VALUE])
def test_every_built_in_search_starts_at_the_defaults_and_proposes_valid_new_settings(task):
    for method in Registry().select_methods("baselines,ctot,rivals,boosted-trees,ours"):
        proposer = Proposer(method, [task], {}, method.name)
        trials = [method.checked(proposer.propose()) for _ in range(4)]
        assert trials[0] == method.defaults(task)
        assert len({str(trial) for trial in trials}) == 4


def test_damaged_tuned_settings_are_named(tmp_path):
    (tmp_path / "offline.json").write_text('{"format": 1}')
    with pytest.raises(TdgError, match=r"offline\.json is damaged"):
        tdgbench.run("offline", "moons", tuned=tmp_path, out=tmp_path)


def test_settings_that_suit_one_period_alone_are_not_taken(tmp_path):
    data = line_dataset(rate=0)
    jump = [dataclasses.replace(domain, y=domain.y + 0.5 * (index == 4)) for index, domain in enumerate(data.domains)]
    [tuned] = tune(tmp_path, dataclasses.replace(data, domains=jump)).chosen.values()
    assert (tuned.kept_defaults, tuned.settings["shift"], tuned.settings["boost"]) == (True, 0, 0)


def test_a_search_for_the_validation_protocol_leaves_its_target_out_and_serves_it(tmp_path):
    [tuned] = tune(tmp_path, trials=4, protocol="validation").chosen.values()
    results = tdgbench.run(
        "shifted", line_dataset(), seeds=1, protocol="validation", metric="rmse", out=tmp_path, plugins=PLUGIN
    )
    assert (tuned.validated_on, results.records[0].target, results.records[0].settings) == (3, 4, tuned.settings)
    assert "Tuned for mae, but shown by rmse" in str(results)


@pytest.mark.slow
def test_a_shared_search_gives_all_data_sets_one_set_of_settings_and_sees_no_tested_origins_future(tmp_path):
    suite = [line_dataset(name, times=range(10), seed=seed) for seed, name in enumerate("abc")]
    test = {"protocol": "rolling", "folds": 2, "horizon": "1,2"}
    chosen = tune(tmp_path, suite, shared=True, trials=8, **test).chosen
    first, *others = chosen.values()
    assert all(tuned.settings == first.settings and tuned.score < tuned.default_score for tuned in others)
    assert not first.kept_defaults and (len(others), first.validated_on, first.looks) == (2, 6, 8)
    seen = {(path.parts[-3], path.name) for path in tmp_path.glob("tuning/shared-000/records/*/shifted/*.json")}
    assert seen == {(name, f"validation-t{t}-h{t - 4}-s1000.json") for name in "abc" for t in (5, 6)}
    records = tdgbench.run("shifted", suite, seeds=1, out=tmp_path, plugins=PLUGIN, **test).records
    assert all((record.settings, record.trials) == (first.settings, 8) for record in records)
