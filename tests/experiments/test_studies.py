import pytest

import tdgbench


@pytest.mark.slow
def test_studies_fill_their_folders_and_reach_the_report(tmp_path, quick, canvases):
    token = {"steps": 3, "pretrain_steps": 3}
    names = ["ablations", "boundary", "sensitivity", "sample-share", "stages"]
    results = tdgbench.study(names, "moons", seeds=1, settings=token, out=tmp_path, jobs=1)
    assert all(record.ok for record in results.records)
    assert all(label in (tmp_path / "table2.md").read_text() for label in ("CT+R", "CT+N", "RNN+OT", "CTOT (SDE)"))
    assert set(canvases) == {"boundary", "trajectories", "sensitivity", "sample-share"}
    assert {record.settings.get("interp_position") for record in results.records} >= {0.1, 0.9}


def test_the_schedule_study_reports_on_its_own_in_a_fresh_folder(tmp_path, quick):
    token = {"steps": 1, "pretrain_steps": 2}
    results = tdgbench.study("schedule", "drifting-slope", seeds=1, settings=token, out=tmp_path)
    assert {(r.settings["steps"], r.settings["pretrain_steps"]) for r in results.records} == {(1, 2), (5, 10)}
    assert "CTOT (SDE), five times as long" in str(results)
    assert "CTOT (ODE), default" in (tmp_path / "schedule.md").read_text()


def test_the_stages_study_tests_several_validation_periods_and_a_study_of_the_last_period_refuses_to(tmp_path, quick):
    token = {"steps": 1, "pretrain_steps": 2}
    results = tdgbench.study("stages", "moons", seeds=1, folds=2, settings=token, out=tmp_path)
    assert sorted(record.target for record in results.records) == [6] * 4 + [7] * 4
    assert "trained head" in (tmp_path / "stages.md").read_text()
    with pytest.raises(tdgbench.TdgError, match="only the studies on validation periods"):
        tdgbench.study("ablations", "moons", folds=2, out=tmp_path)
