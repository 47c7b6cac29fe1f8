"""No table ranks two tracks together, and the ladder sets them side by side on the same rows."""

import json

import numpy as np
import pandas as pd
import pytest

import tdgbench
from tdgbench import TdgError, suites
from tdgbench.core.protocols import Protocol
from tdgbench.nn import NetworkMethod
from tdgbench.reports.leaderboard import results
from tdgbench.store.folders import read_arrays, read_records
from tests.experiments.test_stream import Following, Mean, counting
from tests.reports.synthetic import csv_rows, put, views_in
from tests.toys import line_dataset

pytestmark = pytest.mark.usefixtures("quick")


class Pooling(Mean):
    """It counts the periods that it has seen, and the rows of this one."""

    name = "pooling"
    track = "unlabelled"
    periods = 0

    def fit(self, sources, task):
        self.source = sources[0]

    def predict(self, x, time):
        self.periods += 1
        return np.full(len(x), (1000 * self.periods + len(x) - self.source.shift) / self.source.scale)


class Centring(NetworkMethod):
    name = "centring"
    track = "unlabelled"

    def train(self, sources):
        pass

    def adapt(self, x, time):
        self.learns = float(self.network(x).requires_grad)

    def outputs(self, x, time):
        return self.learns * (x[:, :1] - x[:, :1].mean())


def test_an_unlabelled_method_gets_each_period_whole_and_starts_afresh(tmp_path):
    results = tdgbench.run(Pooling, counting(), protocol="stream", folds=2, seeds=1, out=tmp_path)
    assert [record.track for record in results.records] == ["unlabelled"] * 2
    for record in results.records:
        np.testing.assert_allclose(read_arrays(tmp_path, record)["prediction"], 1010)


def test_an_unlabelled_network_is_not_fed_in_chunks(tmp_path):
    dataset = line_dataset(times=range(2), rows=1500)
    [record] = tdgbench.run(Centring, dataset, seeds=1, out=tmp_path).records
    prediction = read_arrays(tmp_path, record)["prediction"]
    assert np.corrcoef(prediction, dataset.domains[1].x[:, 0])[0, 1] == pytest.approx(1, abs=1e-9)


def centring(self, x, time):
    return x[:, 0] - x[:, 0].mean()


def learning_afterwards(self, x, time):
    prediction = x[:, 0] - self.level
    self.level = 0.9 * self.level + 0.1 * x[:, 0].mean()
    return prediction


@pytest.mark.parametrize("predict", [centring, learning_afterwards])
def test_a_method_that_pools_the_rows_and_does_not_say_so_fails(predict, tmp_path):
    parts = {"name": "pooling", "predict": predict}
    [record] = tdgbench.run(type("Pooling", (Mean,), parts), line_dataset(), seeds=1, out=tmp_path).failed
    assert 'declare track = "unlabelled"' in record.reason


def test_no_model_or_advice_is_made_of_an_unlabelled_method(tmp_path):
    table = pd.DataFrame({"year": np.repeat(range(2015, 2024), 30), "x": np.sin(range(270)), "y": np.cos(range(270))})
    with pytest.raises(TdgError, match="unlabelled track"):
        tdgbench.backtest(table, time="year", target="y", methods=["constant", Pooling], out=tmp_path)
    with pytest.raises(TdgError, match="unlabelled track"):
        tdgbench.fit(table, time="year", target="y", method=Pooling)


@pytest.fixture
def two_tracks(tmp_path):
    for dataset in "ab":
        for method, track, error in [("p", "inductive", 30), ("q", "inductive", 40), ("u", "unlabelled", 20)]:
            put(tmp_path, method, error, dataset=dataset, track=track)
        put(tmp_path, "v", 10, dataset=dataset, track="unlabelled")
    return tmp_path


def test_each_track_has_its_own_tables_and_its_own_best(two_tracks):
    printed = str(tdgbench.report(two_tracks))
    assert "Table 1: Error on future data (unlabelled track)" in printed

    def ranks(stem):
        return {(row["method"], row["track"], float(row["mean_rank"])) for row in csv_rows(two_tracks / f"{stem}.csv")}

    assert ranks("table1") == {("p", "inductive", 1), ("q", "inductive", 2)}
    assert ranks("table1-unlabelled") == {("v", "unlabelled", 1), ("u", "unlabelled", 2)}
    assert [row["method"] for row in csv_rows(two_tracks / "overall.csv")] == ["p", "q"]
    assert [row["method"] for row in csv_rows(two_tracks / "overall-unlabelled.csv")] == ["v", "u"]
    assert "unlabelled track" in (two_tracks / "table1-unlabelled.tex").read_text()
    tracks = {"p": "inductive", "q": "inductive", "u": "unlabelled", "v": "unlabelled"}
    assert {row["method"]: row["track"] for row in csv_rows(two_tracks / "runs.csv")} == tracks
    assert tdgbench.load_results(two_tracks).set_index("method")["track"].to_dict() == tracks


def test_a_method_is_compared_across_tracks_only_with_a_named_rival(two_tracks):
    assert [duel.other for duel in tdgbench.compare(two_tracks, "p").duels] == ["q"]
    assert [duel.other for duel in tdgbench.compare(two_tracks, "u", "p").duels] == ["p"]


def test_a_record_from_before_the_tracks_is_inductive(tmp_path):
    path = put(tmp_path, "old", 10).path(tmp_path)
    path.write_text(json.dumps({key: value for key, value in json.loads(path.read_text()).items() if key != "track"}))
    assert [record.track for record in read_records(tmp_path)[0]] == ["inductive"]


def test_a_window_carries_its_track_to_the_submission_and_to_a_view_of_its_own(tmp_path, monkeypatch):
    monkeypatch.delitem(suites.SUITES, "standard")  # Its runs on moons are the same.
    monkeypatch.setattr(results, "_records_in", lambda folder: [])
    monkeypatch.setitem(suites.SUITES, "small", suites.Suite("small", "constant", "moons", Protocol(), 1, "small"))
    for method, track in [("alone", "inductive"), ("pooled", "unlabelled")]:
        [window] = tdgbench.windows(method, suite="small", track=track, out=tmp_path / method)
        [target] = window.targets
        assert target.submit(np.full((200, 2), 0.5), ids=target.ids).track == window.track == track
        description = f'method="{method}"\nauthors="Me"\ncode="https://example.org"\nsearch="None."'
        (tmp_path / method / "submission.toml").write_text(description)
        submission = tdgbench.check_submission(tmp_path / method)
        assert (submission.passed, submission.track) == (True, track)

    views = views_in(tdgbench.leaderboard([tmp_path / "alone", tmp_path / "pooled"], tmp_path / "board.html"))
    methods = {name: [method for method, _ in view["methods"]] for name, view in views.items()}
    assert methods == {"small-h1-mean": ["alone"], "small-unlabelled-h1-mean": ["pooled"]}
    with pytest.raises(TdgError, match="no labels"):
        tdgbench.windows("mine", "moons", track="online", out=tmp_path)


def test_a_stream_reports_each_gain_over_the_frozen_fit(tmp_path):
    tdgbench.run([Mean, Following], counting(), protocol="stream", folds=2, seeds=1, out=tmp_path)
    assert [row["method"] for row in csv_rows(tmp_path / "table1.csv")] == ["following"]
    assert [row["method"] for row in csv_rows(tmp_path / "table1-inductive.csv")] == ["following@frozen", "mean"]
    [gain] = csv_rows(tmp_path / "updates.csv")
    # The first block is 6 off on average and each later one 1.5, where the frozen fit is 15 off.
    assert float(gain["ratio_to_frozen"]) == pytest.approx((6 + 9 * 1.5) / 10 / 15)
    assert float(gain["update_seconds"]) > 0


def test_the_cost_of_an_online_method_is_that_of_its_whole_stream(tmp_path):
    online = {"protocol": "stream", "track": "online", "label_delay": 0}
    for dataset in "ab":
        for method, error, seconds in (("good", 10, 3), ("bad", 20, 1)):
            for horizon in (1, 2, 3):
                when = {"target": 3 + horizon, "horizon": horizon}
                put(tmp_path, method, error, dataset=dataset, cpu_seconds=seconds * horizon, **when, **online)
    tdgbench.report(tmp_path)
    assert "A fit of good with all its updates takes 9.0 processor seconds" in (tmp_path / "overall.md").read_text()
    times = {row["method"]: float(row["cpu_seconds"]) for row in csv_rows(tmp_path / "times.csv")}
    assert times == {"good": 9, "bad": 3}


def put_rungs(root, errors, *, is_final, dataset="a", **fields):
    """`errors` has each method's error on the periods 3 and 4. The others also have a period 2 that no stream has."""
    protocol, stream = ("rolling", "stream") if is_final else ("validation", "stream-validation")
    fields |= {"dataset": dataset, "dataset_order": 1}
    for method, error in errors.items():
        for target in (3, 4):
            if method.startswith("online"):
                online = {"protocol": stream, "track": "online", "label_delay": 0, "horizon": target - 2}
                put(root / stream, method, error, target=target, **online, **fields)
        if not method.startswith("online"):
            is_oracle = method.startswith("oracle")
            track = "unlabelled" if method.startswith("unlabelled") else "inductive"
            for target, value in [(2, 99), (3, error), (4, error)]:
                folder = root / "oracle" if is_oracle else root
                put(folder, method, value, target=target, protocol=protocol, track=track, oracle=is_oracle, **fields)


@pytest.fixture
def reference(tmp_path, monkeypatch):
    monkeypatch.setattr("tdgbench.analysis.shipped.package_folder", lambda name: tmp_path / "reference")
    return tmp_path / "reference"


def ladder_in(folder):
    tdgbench.report(folder)
    return [(row["method"], float(row["ratio_to_no_time"])) for row in csv_rows(folder / "ladder.csv")]


def test_the_ladder_has_the_methods_that_won_on_validation_and_their_scores_on_the_same_rows(
    tmp_path, reference, canvases
):
    put_rungs(reference / "drift/validation", {"offline": 50, "boosted-trees": 40, "t1": 30, "t2": 35}, is_final=False)
    put_rungs(reference / "drift", {"offline": 10, "boosted-trees": 20, "t1": 16, "t2": 2}, is_final=True)
    validation = {"unlabelled1": 28, "unlabelled2": 32, "online1": 24, "online2": 20, "oracle-t1": 10}
    put_rungs(reference / "tracks/validation", validation, is_final=False)
    final = {"unlabelled1": 15, "unlabelled2": 1, "online1": 1, "online2": 10, "oracle-t1": 5}
    put_rungs(tmp_path / "final", final, is_final=True)

    chosen = ["boosted-trees", "t1", "unlabelled1", "online2", "oracle-t1"]
    assert ladder_in(tmp_path / "final") == list(
        zip(chosen, map(pytest.approx, [1, 0.8, 0.75, 0.5, 0.25]), strict=True)
    )
    assert "ladder" in canvases
    ratios = map(pytest.approx, [1, 0.75, 0.7, 0.5, 0.25])
    assert ladder_in(reference / "tracks/validation") == list(zip(chosen, ratios, strict=True))


def test_a_method_that_lacks_a_data_set_is_not_chosen_for_a_rung(tmp_path, reference):
    errors = {"offline": 40, "t1": 30, "unlabelled1": 28, "online1": 24, "oracle-t1": 10}
    put_rungs(tmp_path / "mine", errors | {"t2": 1}, is_final=False)
    put_rungs(tmp_path / "mine", errors, is_final=False, dataset="b")
    assert [method for method, _ in ladder_in(tmp_path / "mine")] == 2 * list(errors)


def test_a_suite_with_a_stream_runs_both_on_the_same_periods(tmp_path, monkeypatch):
    small = suites.Suite("small", "constant", "drifting-slope", Protocol("rolling", 2), 1, "small", stream="constant")
    monkeypatch.setitem(suites.OTHER_SUITES, "small", small)
    results = tdgbench.run([Mean, Following], counting(8), suite="small", protocol="validation", out=tmp_path)
    assert {(record.method, record.protocol) for record in results.records} == {
        ("mean", "validation"),
        ("following", "stream-validation"),
        ("following@frozen", "stream-validation"),
    }
    assert {record.target for record in results.records} == {4, 5}
    assert len(read_records(tmp_path / "stream-validation")[0]) == 4
    assert [row["method"] for row in csv_rows(tmp_path / "table1-online.csv")] == ["following"]


def test_the_reference_adds_the_baselines_of_a_plug_ins_track_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("tdgbench.analysis.shipped.package_folder", lambda name: tmp_path / "reference")
    put_rungs(tmp_path / "reference/drift/validation", {"offline": 50}, is_final=False)
    put_rungs(tmp_path / "reference/tracks/validation", {"unlabelled1": 28, "online1": 24}, is_final=False)
    put_rungs(tmp_path / "mine", {"unlabelled-mine": 30, "online-mine": 20}, is_final=False)
    tdgbench.report(tmp_path / "mine", with_reference=True)
    for stem, track in [("table1", "unlabelled"), ("table1-online", "online")]:
        assert {row["method"] for row in csv_rows(tmp_path / f"mine/{stem}.csv")} == {f"{track}1", f"{track}-mine"}
    assert not (tmp_path / "mine/table1-inductive.csv").exists()
