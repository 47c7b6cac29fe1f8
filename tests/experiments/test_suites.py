"""A suite is defined once: the shipped results, the make targets and `run` all agree with that definition."""

import re
from pathlib import Path

import pytest

import tdgbench
from tdgbench import suites
from tdgbench.catalog.registry import Registry, package_folder
from tdgbench.core.protocols import Protocol
from tdgbench.store.folders import read_records
from tdgbench.store.suite_runs import test_of as place_of
from tdgbench.store.suite_runs import tests_of as places_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("suite", suites.all_suites().values(), ids=suites.all_suites())
def test_the_shipped_results_of_a_suite_test_just_what_it_asks(suite):
    records = read_records(package_folder("reference") / suite.folder)[0]
    asked = set(places_of(suite, Registry()))
    datasets = {place.dataset for place in asked}
    assert {place_of(record) for record in records if record.dataset in datasets} == asked


def test_the_makefile_names_suites_and_spells_none():
    makefile = (ROOT / "Makefile").read_text()
    named = {*re.findall(r"--suite ([\w-]+)", makefile), *re.search(r"^SUITES := (.*)", makefile, re.M)[1].split()}
    assert {"table1", "drift"} <= named <= suites.all_suites().keys()
    assert not re.search(r"--(methods|datasets|protocol|folds|horizon|seeds)", makefile)


def test_run_takes_from_a_suite_what_it_is_not_given(tmp_path, quick, monkeypatch):
    control = suites.Part("constant", "periodic", suites.CONTROL_FOLDER)
    small = suites.Suite("small", "constant", "drifting-slope", Protocol("rolling", 2), 1, "here", further=(control,))
    monkeypatch.setitem(suites.OTHER_SUITES, "small", small)
    monkeypatch.setattr("tdgbench.experiments.benchmark.write_report", lambda *arguments: None)
    monkeypatch.chdir(tmp_path)

    def stored(folder):
        return [(record.dataset, record.protocol, record.seed) for record in read_records(Path(folder))[0]]

    tdgbench.run(suite="small")
    assert stored("results/latest/here") == [("drifting-slope", "rolling", 0)] * 2
    assert stored("results/latest/here/control") == [("periodic", "rolling", 0)] * 2

    tdgbench.run(datasets="periodic", suite="small", protocol="validation", seeds=[7], out="mine")
    assert stored("mine") == [("periodic", "validation", 7)] * 2
    assert not stored("mine/control")
    with pytest.raises(tdgbench.TdgError, match="did you mean 'drift'"):
        tdgbench.run(suite="drfit")


@pytest.mark.parametrize(
    ("datasets", "metric", "expected"),
    [
        ("periodic,drifting-slope", None, {"brier", "mae"}),
        ("drifting-slope", None, {"mae"}),
        ("periodic,drifting-slope", "rmse", {"brier", "rmse"}),
        ("periodic", "auc", {"auc"}),
    ],
)
def test_a_suites_metric_serves_its_kind_of_task_unless_another_is_given(tmp_path, datasets, metric, expected):
    windows = tdgbench.windows("mine", datasets, suite="survey-validation", folds=1, metric=metric, out=tmp_path)
    assert {window.task.metric for window in windows} == expected
