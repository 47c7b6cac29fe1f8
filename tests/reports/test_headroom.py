import pytest

import tdgbench
from tdgbench.analysis.score_table import entries_of
from tdgbench.analysis.shipped import shipped_entries
from tests.reports.synthetic import csv_rows, put, put_seeds


def put_methods(folder):
    for method, group, value in [("worse", "baselines", 12), ("plain", "baselines", 10), ("clever", "rivals", 7)]:
        put_seeds(folder, method, [value - 0.1, value, value + 0.1], method_group=group, protocol="rolling")


def put_oracles(folder):
    for method, value in [("oracle-weak", 9), ("oracle-strong", 4)]:
        put_seeds(folder / "oracle", method, [value] * 3, oracle=True, protocol="rolling")


@pytest.mark.parametrize("below", ["", "rolling"])
def test_headroom_is_the_best_plain_baselines_error_minus_the_best_oracles(tmp_path, canvases, below):
    put_methods(tmp_path / below)
    put_oracles(tmp_path / below)
    printed = str(tdgbench.report(tmp_path))
    [row] = csv_rows(tmp_path / "headroom.csv")
    assert (row["baseline"], row["oracle"], float(row["gap"])) == ("plain", "oracle-strong", pytest.approx(6))
    assert 5 < float(row["low"]) < 6 < float(row["high"]) < 7
    for text in [printed, *((tmp_path / name).read_text() for name in ("headroom.md", "headroom.tex", "report.html"))]:
        assert "+6.0" in text and "1 of 1" in text


def test_oracles_change_no_rank_and_no_interval(tmp_path, canvases):
    put_methods(tmp_path)
    tdgbench.report(tmp_path)
    before = csv_rows(tmp_path / "table1.csv")
    assert not (tmp_path / "headroom.csv").exists()
    put_oracles(tmp_path)
    tdgbench.report(tmp_path)
    assert csv_rows(tmp_path / "table1.csv") == before


def test_shipped_rows_are_those_of_the_same_horizon(tmp_path, monkeypatch):
    monkeypatch.setattr("tdgbench.reference.__path__", [str(tmp_path)])
    put(tmp_path, "near", 1.0)
    put(tmp_path, "far", 2.0, horizon=2)
    own = entries_of(tmp_path / "own", [put(tmp_path / "own", "own", 3.0, horizon=2)])
    assert [entry.row for entry in shipped_entries(own)] == ["far"]
