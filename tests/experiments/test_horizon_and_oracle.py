import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdgbench
from tdgbench import Dataset, Domain, Task, TdgError
from tdgbench.catalog.registry import Registry
from tdgbench.core.protocols import Protocol
from tdgbench.experiments.plan import plan
from tdgbench.features.plan import fitters_for
from tdgbench.forecasting.splits import oracle_split
from tdgbench.store.folders import read_records
from tdgbench.store.tuned import Tuned, write_tuned
from tests.reports.synthetic import csv_rows, put
from tests.toys import line_dataset

PLUGIN = Path(__file__).with_name("plugin.py")


@pytest.fixture(autouse=True)
def plain_oracle(monkeypatch, quick):
    monkeypatch.setattr("tdgbench.experiments.benchmark.ORACLE_LEARNERS", "shifted")


def run(out, data=None, **options):
    return tdgbench.run("shifted", data or line_dataset(), seeds=1, out=out, plugins=PLUGIN, jobs=1, **options)


def planned(folder, protocol="paper", horizon=1, **options):
    registry = Registry(PLUGIN)
    options["protocol"] = Protocol.given(protocol, horizon=horizon)
    return plan(registry.select_methods("shifted"), registry.select_datasets(line_dataset()), 1, folder, **options)


def test_a_longer_horizon_has_its_own_score_folder_and_note_and_passes_the_gate(tmp_path):
    [near], [far] = run(tmp_path).records, run(tmp_path, horizon=3).records
    assert (near.value, far.value) == pytest.approx((0.5, 1.5), abs=0.05)  # the level rises by 0.5 a domain
    assert near.key != far.key
    assert [csv_rows(folder / "runs.csv")[0]["horizon"] for folder in (tmp_path, tmp_path / "paper-h3")] == ["1", "3"]
    tdgbench.report(tmp_path)
    assert "Horizon: 3" in (tmp_path / "report.html").read_text()
    [verdict] = tdgbench.check(
        "shifted", line_dataset(), against=tmp_path / "paper-h3", seeds=1, plugins=PLUGIN
    ).verdicts
    assert verdict.now == pytest.approx(far.value)


def test_settings_tuned_on_a_domain_that_the_sources_lack_are_not_used(tmp_path):
    write_tuned(tmp_path, "shifted", "line", Tuned({"shift": 0.5}, 3, 12, 0.0, 0.5))
    assert [planned(tmp_path, horizon=h, tuned=[tmp_path])[0].settings["shift"] for h in (2, 3)] == [0.5, 0.0]


def test_rolling_keeps_the_targets_that_have_two_sources(tmp_path):
    assert [each.forecast.target for each in planned(tmp_path, protocol="rolling", horizon=3)] == [4, 5]


@pytest.mark.parametrize(
    ("protocol", "horizon", "cure"),
    [("paper", 6, "at most 5"), ("rolling", 5, "at most 4"), ("paper", 0, "at least 1")],
)
def test_an_impossible_horizon_is_refused(tmp_path, protocol, horizon, cure):
    with pytest.raises(TdgError, match=cure):
        run(tmp_path, protocol=protocol, horizon=horizon)


def test_pictures_are_refused_at_a_longer_horizon(tmp_path):
    with pytest.raises(TdgError, match="leave out --pictures"):
        run(tmp_path, horizon=2, pictures=True)


@given(st.integers(2, 60))
def test_an_oracle_is_tested_once_on_each_row_and_never_on_one_that_it_saw(rows):
    ids = np.arange(rows, dtype=float)
    past = Domain(np.array([[-1.0], [-2.0]]), np.array([-1.0, -2.0]), 0.0)
    data = Dataset("ids", [past, Domain(ids[:, None], ids, 1.0)], Task("regression", (1,)), "none")
    split = oracle_split(0, 1, data.domains, data.raw_task, fitters_for(data, "numbers"))
    for problem in split.problems:
        assert sorted([*problem.sources[-1].x[:, 0], *problem.tested[1].x[:, 0]]) == ids.tolist()
    echoes = [(own.tested[1].x[:, 0] - own.sources[0].shift) / own.sources[0].scale for own in split.problems]
    assert split.restored(1, echoes) == pytest.approx(ids, abs=1e-4)


@given(st.lists(st.integers(0, 30), min_size=2, max_size=80).filter(lambda groups: len(set(groups)) > 1))
def test_an_oracle_is_never_tested_on_a_group_that_it_saw(groups):
    x = np.array(groups, float)[:, None]
    domains = [Domain(-x, x[:, 0], 0.0), Domain(x, x[:, 0], 1.0, groups=np.array(groups))]
    data = Dataset("people", domains, Task("regression", (1,)), "none")
    for problem in oracle_split(0, 1, data.domains, data.raw_task, fitters_for(data, "native")).problems:
        seen, tested = (set(rows.x[:, 0]) for rows in (problem.sources[-1], problem.tested[1]))
        assert seen and tested and not seen & tested and seen | tested == set(groups)


def test_an_oracle_sees_the_new_level_resumes_and_stays_out_of_the_table_and_the_gate(tmp_path):
    ordinary, oracle = records = run(tmp_path, oracle=True).records
    assert (ordinary.value, oracle.value) == pytest.approx((0.5, 0.0), abs=0.05)
    assert (oracle.oracle, oracle.method) == (True, "oracle-shifted")
    assert run(tmp_path, oracle=True).records == records  # the times too
    assert [row["method"] for row in csv_rows(tmp_path / "table1.csv")] == ["shifted"]
    with pytest.raises(TdgError, match="no run records"):
        tdgbench.check(against=tmp_path / "oracle")
    with pytest.raises(TdgError, match="oracle runs alone"):
        tdgbench.report(tmp_path / "oracle")


def test_skip_missing_marks_a_named_data_set_without_data(tmp_path):
    absent = tdgbench.DataFile("absent/rows.csv", "0" * 64, ("http://127.0.0.1/rows.csv",))
    recipe = dataclasses.replace(Registry().datasets["drifting-slope"], files=(absent,))
    assert [record.data_missing for record in run(tmp_path, recipe, skip_missing=True, oracle=True).records] == [
        True
    ] * 2
    assert csv_rows(tmp_path / "headroom.csv")[0]["oracle_status"] == "missing"
    with pytest.raises(TdgError, match="no data"):
        run(tmp_path, recipe, skip_missing=True, strict=True)


def test_shipping_carries_the_oracles_over(tmp_path):
    record = put(tmp_path / "out" / "rolling" / "oracle", "oracle-a", 1.0, oracle=True)
    ship = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "ship.py"))["ship"]
    ship.__globals__["REFERENCE"] = tmp_path / "reference"
    ship(tmp_path / "out")
    assert read_records(tmp_path / "reference" / "rolling" / "oracle") == ([record], [])
