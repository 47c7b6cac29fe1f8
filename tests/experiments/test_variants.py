"""Rows of one method that differ in their settings or their sources."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdgbench
from tdgbench import TdgError
from tdgbench.store.folders import read_records
from tdgbench.store.records import setting_text, variant_name
from tests.toys import line_dataset

PLUGIN = Path(__file__).with_name("plugin.py")


@pytest.fixture
def run(tmp_path, quick, monkeypatch):
    monkeypatch.setattr("tdgbench.experiments.benchmark.write_report", lambda *arguments: None)

    def run(methods="shifted", datasets=None, **options):
        return tdgbench.run(methods, datasets or line_dataset(), seeds=1, out=tmp_path, plugins=PLUGIN, **options)

    return run


def shifts(folder):
    records, damaged = read_records(folder)
    assert not damaged
    return {record.method: record.settings["shift"] for record in records}


def tune_by_hand(folder, shift):
    entry = f'{{"settings": {{"shift": {shift}}}, "validated_on": 4, "trials": 3, "score": 1, "default_score": 2}}'
    (folder / "tuned").mkdir()
    (folder / "tuned/shifted.json").write_text(f'{{"format": 2, "datasets": {{"line": {entry}}}}}')


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (1, 2, 0)])
def test_tuned_default_and_given_settings_are_three_rows_in_any_order(tmp_path, run, order, capsys):
    tune_by_hand(tmp_path, 0.25)
    commands = [{}, {"defaults": True}, {"settings": {"shift": 0.75}}]
    for index in order:
        run(**commands[index])
    assert shifts(tmp_path) == {"shifted": 0.25, "shifted@defaults": 0.0, "shifted@shift=0.75": 0.75}
    assert len(tdgbench.load_predictions(tmp_path)) == 3 * 80

    capsys.readouterr()
    labels = [run(**command).records[0].method_label for command in commands]
    assert labels == ["shifted", "shifted (defaults)", "shifted (shift=0.75)"]
    assert "to do" not in capsys.readouterr().err


def test_settings_that_replace_no_result_leave_the_rows_name_alone(tmp_path, run):
    run(settings={"shift": 0.1})
    run(datasets=line_dataset("other"), settings={"shift": 0.2})
    assert [(record.method, record.dataset) for record in read_records(tmp_path)[0]] == [
        ("shifted", "line"),
        ("shifted", "other"),
    ]


def test_a_setting_that_is_an_object_is_not_another_choice_in_each_process():
    first, second = (lambda: 0), (lambda: 0)
    assert setting_text(first) == setting_text(repr(second))
    assert setting_text((8, 8)) == setting_text([8, 8]) != setting_text([8, 16])


def test_a_sweep_has_a_row_for_each_combination_and_one_for_a_method_without_the_setting(run):
    records = run("shifted,constant", sweep={"shift": "0, 0.5,0.50", "shifted.boost": [0.1]}).records
    assert [(record.method, record.base_method, record.swept) for record in records] == [
        ("constant", "constant", []),
        ("shifted@boost=0.1+shift=0.0", "shifted", ["shift", "boost"]),
        ("shifted@boost=0.1+shift=0.5", "shifted", ["shift", "boost"]),
    ]
    assert records[2].scores["bias"] > records[1].scores["bias"]


class Mean(tdgbench.Method):
    """The mean of its standardised labels is zero, so its prediction shows which rows the feature steps saw."""

    name = "mean"

    def fit(self, sources, task):
        self.log("sources", len(sources))

    def predict(self, x, time):
        return np.zeros(len(x))


def test_only_the_newest_sources_reach_the_method_and_its_feature_steps(run):
    data = line_dataset()
    records = run(Mean, data, sources="2,99").records
    assert [(record.method, record.sources) for record in records] == [("mean@sources=2", 2), ("mean@sources=99", 99)]
    for record, sources in zip(records, (data.domains[3:5], data.domains[:5]), strict=True):
        assert record.curves["sources"]["values"] == [len(sources)]
        bias = np.mean([domain.y for domain in sources]) - data.domains[5].y.mean()
        assert record.scores["bias"] == pytest.approx(bias, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": {"shfit": "1,2"}}, "did you mean 'shift'"),
        ({"sweep": {"shift": " , "}}, "at least one value"),
        ({"sweep": {"shift": "1,two"}}, "must be a number, not 'two'"),
        ({"sweep": {"shift": range(20), "boost": range(20)}}, "over 200 rows"),
        ({"sources": 0}, "at least 1"),
        ({"sources": 2, "pictures": True}, "leave out"),
        ({"defaults": True, "tuned": "."}, "leave one out"),
        ({"debug": True, "time_limit": 5}, "leave one out"),
    ],
)
def test_a_bad_variant_is_refused_before_anything_is_written(tmp_path, run, options, message):
    with pytest.raises(TdgError, match=message):
        run(**options)
    assert not list(tmp_path.iterdir())


@given(st.text(min_size=1), st.text(min_size=1))
def test_variants_of_any_text_have_distinct_names_that_fit_a_file_and_a_list(first, second):
    names = [variant_name("m", f"key={text}") for text in (first, second)]
    assert all(re.fullmatch(r"m@[\w.+=-]{1,70}", name, re.ASCII) for name in names)
    assert (names[0].lower() == names[1].lower()) == (first == second)
