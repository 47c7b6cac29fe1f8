"""The leaderboard's plot, and its views of the tracks and the ladder."""

import csv
import shutil

import pytest

import tdgbench
import tdgbench.reference
from tdgbench.catalog.registry import Registry, package_folder
from tdgbench.reports.leaderboard.plot import Point, cost_plot
from tdgbench.store.drift import FILE
from tdgbench.suites import SURVEY
from tests.reports.synthetic import put, views_in


def test_the_plot_names_the_methods_that_no_cheaper_one_beats_and_leaves_out_a_far_one():
    figures = {"far": (0.01, 9), "quick": (0.1, 1.2), "beaten": (1, 1.3), "good": (10, 1), "slow": (100, 1.1)}
    plot = cost_plot([Point(name, "published", seconds, ratio) for name, (seconds, ratio) in figures.items()])
    assert [point.label for point in plot.above] == ["far"]
    assert [placed.point.label for placed in plot.points if placed.label_y] == ["quick", "good"]
    places = {placed.point.label: placed for placed in plot.points}
    assert (places["beaten"].x, "1") in plot.x_ticks and (places["good"].y, "1.00") in plot.y_ticks
    assert all(0 < placed.x < 100 and 0 < placed.y < plot.height for placed in plot.points)


def test_a_narrow_range_of_costs_still_has_a_scale():
    plot = cost_plot([Point("quick", "published", 0.6, 1.1), Point("slow", "published", 6, 1)])
    assert [label for _, label in plot.x_ticks] == ["1", "2", "5"]


def test_each_track_has_its_own_view_and_the_ladder_has_the_winners_of_validation(tmp_path, monkeypatch):
    for name in (FILE, "names.json"):
        shutil.copy(package_folder("reference") / name, tmp_path)
    monkeypatch.setattr(tdgbench.reference, "__path__", [str(tmp_path)])
    final = {"boosted-trees": 10, "gi": 8, "cida": 1, "tent": 9, "replay": 6, "oracle-recent-trees": 5}
    for suite, errors in {SURVEY: final, SURVEY.validation(): final | {"cida": 9}}.items():
        below = "" if suite is SURVEY else "validation"
        stream = "stream" if suite is SURVEY else "stream-validation"
        rolling = {"protocol": suite.protocol.name}
        online = {"protocol": stream, "track": "online", "label_delay": 0}
        for forecast in Registry().datasets["trout"].forecasts(suite.protocol):
            for method, (folder, fields) in {
                **dict.fromkeys(("boosted-trees", "gi", "cida"), (f"survey/{below}", rolling)),
                "tent": (f"tracks/{below}", rolling | {"track": "unlabelled"}),
                "replay": (f"tracks/{below}/{stream}", online),
                "oracle-recent-trees": (f"tracks/{below}/oracle", rolling | {"oracle": True}),
            }.items():
                test = {"dataset": "trout", "dataset_order": 1, "target": forecast.target, "metric": "mae"}
                put(tmp_path / folder, method, errors[method], **test, **fields)

    views = views_in(tdgbench.leaderboard(out=tmp_path / "board.html"))
    for name, methods in {
        "h1": {"boosted-trees", "gi", "cida"},
        "unlabelled-h1": {"tent"},
        "online-h0": {"replay"},
    }.items():
        assert {method for method, _ in views[f"survey-{name}-mean"]["methods"]} == methods
    rungs = list(csv.DictReader(views["survey-ladder"]["files"]["survey-ladder-rungs.csv"].splitlines()))
    assert [rung["method"] for rung in rungs] == [method for method in final if method != "cida"]
    assert [float(rung["ratio_to_no_time"]) for rung in rungs] == pytest.approx([1, 0.8, 0.9, 0.6, 0.5])
