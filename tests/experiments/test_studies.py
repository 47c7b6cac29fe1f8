import tdgbench


def test_studies_fill_their_folders_and_reach_the_report(tmp_path):
    token = {"steps": 3, "pretrain_steps": 3}
    names = ["ablations", "boundary", "sensitivity", "sample-share", "stages"]
    results = tdgbench.study(names, "moons", seeds=1, settings=token, out=tmp_path, jobs=1)
    assert all(record.ok for record in results.records)
    assert all(label in (tmp_path / "table2.md").read_text() for label in ("CT+R", "CT+N", "RNN+OT", "CTOT (SDE)"))
    drawn = {path.stem for path in (tmp_path / "figures").glob("*.pdf")}
    assert drawn == {"boundary", "trajectories", "sensitivity", "sample-share"}
    assert {record.settings.get("interp_position") for record in results.records} >= {0.1, 0.9}
