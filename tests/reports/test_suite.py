import pytest

import tdgbench
from tests.reports.synthetic import csv_rows, put_seeds

pytestmark = pytest.mark.usefixtures("canvases")
TRENDS, OTHERS = ("computers", "seattle", "chicago"), ("gas", "hotel", "weather")


def suite(folder, on_trends, elsewhere):
    for dataset in (*TRENDS, *OTHERS):
        rows = [("recent-trees", "yardsticks", 10), ("gi", "rivals", on_trends if dataset in TRENDS else elsewhere)]
        for method, group, error in [*rows, ("blend", "ours", 5)]:
            put_seeds(
                folder, method, [error] * 2, dataset=dataset, protocol="rolling", method_group=group, cpu_seconds=1.0
            )
    return " ".join(str(tdgbench.report(folder)).split())


def test_the_report_opens_with_the_picture_and_says_on_which_drift_a_published_method_wins(tmp_path):
    text = suite(tmp_path, 8, 20)
    assert text.startswith("Over all the data sets Plot: figures/overall.png Does any published")
    assert "No, over all the data sets" in text and "blend, 0.50" in text
    assert "gi 0.80 on chicago: gi; on computers: gi; on seattle: gi" in text and "Jumps (gas) gi 2.00 none" in text
    assert {row["baseline"] for row in csv_rows(tmp_path / "overall.csv")} == {"recent-trees"}


def test_it_says_yes_only_to_a_clear_lead(tmp_path):
    assert "Yes. Over all the data sets, the error ratio is clearly below 1 for gi" in suite(tmp_path / "a", 8, 9)
    assert "Not clearly" in suite(tmp_path / "b", 8, 11)


def test_an_unsteady_method_behind_an_excluded_one_is_not_bold(tmp_path):
    for method, errors in {"best": [10, 10, 10], "steady": [11, 11, 11], "wild": [5, 15, 25]}.items():
        put_seeds(tmp_path, method, errors)
    tdgbench.report(tmp_path)
    assert " 15.0 ± 10.0<sup>?</sup>" in (tmp_path / "table1.md").read_text()
    assert {row["method"]: row["tied"] for row in csv_rows(tmp_path / "table1.csv")}["wild"] == "True"
