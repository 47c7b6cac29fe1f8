"""One fit at a declared origin, tested on every later period."""

import dataclasses
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdgbench
from tdgbench import Recipe, TdgError
from tdgbench.core.protocols import Protocol
from tdgbench.store.folders import read_arrays
from tests.features.test_no_leaks import table
from tests.reports.synthetic import csv_rows
from tests.toys import ONE_VALUE, command, rising_line

pytestmark = pytest.mark.usefixtures("quick")
PLUGIN = Path(__file__).with_name("plugin.py")


def line(count=7, origin=3, **fields):
    return Recipe("line", ONE_VALUE, count, lambda: rising_line(range(count)), origin=origin, **fields)


def run(out, methods="shifted", recipe=None, **options):
    options = {"protocol": "fixed", "seeds": 1} | options
    return tdgbench.run(methods, recipe or line(), out=out, plugins=PLUGIN, **options)


def forecasts(recipe, protocol):
    return [(forecast.origin, forecast.target) for forecast in recipe.forecasts(Protocol.given(protocol))]


def test_which_periods_are_tested_from_where():
    assert forecasts(line(), "fixed") == [(3, 4), (3, 5), (3, 6)]
    assert forecasts(line(), "fixed-validation") == [(1, 2), (1, 3)]
    assert forecasts(line(), "validation") == [(2, 3)]
    assert forecasts(line(origin=None), "fixed") == [(5, 6)]
    undeclared = line(12, None, final_periods={"mine": 2}, most_folds=1)
    assert forecasts(undeclared, "fixed") == [(9, 10), (9, 11)]
    assert forecasts(undeclared, "fixed-validation") == [(7, 8), (7, 9)]


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 12))
def test_no_validation_touches_a_final_period(origin, later, final):
    count = origin + 1 + later
    recipe = line(count, origin, final_periods={"mine": min(final, count - 2)})
    first_final = min(origin + 1, count - recipe.final_periods["mine"])
    assert count - recipe.final_count("mine") == first_final
    for protocol in ("validation", "fixed-validation"):
        assert all(0 <= seen < target < first_final for seen, target in forecasts(recipe, protocol))


@pytest.mark.slow
def test_one_fit_gives_each_period_the_mean_and_the_worst(tmp_path):
    results = run(tmp_path / "out", settings={"log": str(tmp_path)})
    assert len(list(tmp_path.glob("[0-9]*"))) == 1
    [cell] = csv_rows(tmp_path / "out/table1.csv")
    assert (float(cell["mean"]), cell["horizon"]) == (pytest.approx(1, abs=0.06), "")
    periods = {row["target"]: float(row["mean"]) for row in csv_rows(tmp_path / "out/periods.csv")}
    assert periods == pytest.approx({"4": 0.5, "5": 1, "6": 1.5, "mean": 1, "worst": 1.5}, abs=0.06)
    assert "Worst" in str(results) and "Horizon:" not in str(results)
    assert tdgbench.check("shifted", line(), against=tmp_path / "out", plugins=PLUGIN, seeds=1).passed


def test_compare_judges_the_mean_and_knows_that_one_seed_is_one_fit(tmp_path):
    assert "3 ahead" in str(run(tmp_path, "shifted,constant"))
    means = {row["method"]: float(row["mean"]) for row in csv_rows(tmp_path / "table1.csv")}
    [duel] = tdgbench.compare(tmp_path, "shifted").duels
    gap = duel.by_dataset["line"]
    assert (gap.mean, gap.covers_seeds) == (pytest.approx(means["shifted"] - means["constant"]), False)


def test_the_two_protocols_keep_apart_and_resume(tmp_path):
    out, log = tmp_path / "out", {"log": str(tmp_path)}
    for _ in range(2):
        assert run(out, protocol="fixed-validation", settings=log).report.folder == out
        assert run(out, settings=log).report.folder == out / "fixed"
    assert len(list(tmp_path.glob("[0-9]*"))) == 2
    tdgbench.report(out)
    assert (out / "report.html").read_text().count("Worst takes") == 2


@pytest.mark.slow
def test_an_oracle_is_paired_on_every_period(tmp_path):
    run(tmp_path, "last-domain", line(4, 1), oracle=True)
    [room] = csv_rows(tmp_path / "headroom.csv")
    assert float(room["gap"]) > 0.3


def test_the_search_sees_nothing_after_the_origin_and_its_choice_is_used(tmp_path):
    for protocol in ("fixed", "paper"):
        out = tmp_path / protocol
        [tuned] = tdgbench.tune("shifted", line(), protocol=protocol, trials=4, out=out, plugins=PLUGIN).chosen.values()
        assert max(int(row["target"]) for path in out.glob("tuning/*-*/runs.csv") for row in csv_rows(path)) == 3
        assert all(record.settings == tuned.settings and record.trials == 4 for record in run(out).records)
    assert {record.trials for record in run(out, protocol="fixed-validation").records} == {0}


@pytest.mark.parametrize("classes", [(), ("a", "b")])
def test_a_panels_later_labels_change_no_prediction_at_any_distance(tmp_path, classes):
    class Echo(tdgbench.Method):
        """Its answer moves with any change in a row's history."""

        name = "echo"

        def fit(self, sources, task):
            self.seen = sum(float(domain.x.sum() + domain.y.sum()) for domain in sources) % 1

        def predict(self, x, time):
            share = (x.sum(axis=1, dtype=float) + self.seen) % 1
            return [[p, 1 - p] for p in share] if classes else share

    data, other = (table(seed, classes, role="entity") for seed in (0, 1))

    def predictions(first_changed):
        domains = [dataclasses.replace(d, y=o.y) for d, o in zip(data.domains, other.domains, strict=True)]
        domains[:first_changed] = data.domains[:first_changed]
        recipe = Recipe("d", data.task, 30, lambda: domains, columns=data.columns, periods=data.periods, origin=14)
        records = run(out := tmp_path / str(first_changed), Echo, recipe).records
        assert [record.horizon for record in records if record.ok] == list(range(1, 16))
        return [read_arrays(out, record)["prediction"].tolist() for record in records]

    whole = predictions(30)
    assert predictions(15) == whole
    assert all(own != changed for own, changed in zip(whole, predictions(14), strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 2}, "leave out --folds"),
        ({"horizon": 1, "protocol": "fixed-validation"}, "leave out --horizon"),
        ({"pictures": True}, "leave out --pictures or --protocol fixed"),
        ({"recipe": line(origin=0), "protocol": "fixed-validation"}, "one domain before its final ones"),
    ],
)
def test_what_cannot_apply_is_refused(tmp_path, options, message):
    with pytest.raises(TdgError, match=message):
        run(tmp_path, **options)


@pytest.mark.parametrize("origin", [-1, 6, 2.5])
def test_an_origin_needs_a_source_and_a_later_period(origin):
    with pytest.raises(TdgError, match="from 0 to 5"):
        line(origin=origin)


def test_two_origins_are_not_mixed_in_one_folder(tmp_path):
    run(tmp_path)
    with pytest.raises(TdgError, match="from origin 3, and its origin is now 4"):
        run(tmp_path, recipe=line(origin=4))


@pytest.mark.slow
def test_the_command_line_refuses_a_horizon_in_plain_words(tmp_path):
    result = command("tune", "--protocol", "fixed", "--horizon", 1, "--out", tmp_path)
    assert result.returncode and "leave out --horizon" in result.stderr and "Traceback" not in result.stderr
