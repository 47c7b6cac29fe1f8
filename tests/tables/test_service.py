"""`evaluate` and `update`, and what a model says of itself."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from tdgbench import Metric, TdgError, evaluate, fit, load_model, predict, update
from tdgbench.cli import app
from tests.tables.reviews import photos, reviews
from tests.tables.samples import Line, kept

MONTHS = {"time": "date", "every": "month"}


def sales(first=0, last=12, shops=30, seed=0):
    """Each shop sells its size, times 1.5 under a promotion, with noise of 5 %. `junk` says nothing."""
    rng, months = np.random.default_rng([seed, first]), pd.date_range("2020", periods=last, freq="MS")[first:]
    table = pd.DataFrame({"date": months.repeat(shops), "shop": [f"s{n}" for n in range(shops)] * len(months)})
    table["promo"], table["junk"] = rng.random(len(table)) < 0.3, rng.normal(size=len(table))
    size = np.tile(np.geomspace(10, 1000, shops), len(months))
    return table.assign(units=size * (1 + 0.5 * table.promo) * (1 + 0.05 * rng.normal(size=len(table))))


def orders(first=0, last=8, slope=3.0, seed=0):
    """No series: y = slope · x + noise of deviation 1, in 200 rows a month."""
    rng, months = np.random.default_rng([seed, first]), pd.date_range("2020", periods=last, freq="MS")[first:]
    dates = months.repeat(200) + pd.to_timedelta(rng.integers(28, size=200 * len(months)), "D")
    table = pd.DataFrame({"date": dates, "x": rng.normal(size=len(dates)), "other": rng.normal(size=len(dates))})
    return table.assign(y=slope * table.x + rng.normal(size=len(dates)))


@cache
def shop_model():
    return fit(sales(), target="units", method="smoothing", **MONTHS)


@cache
def order_model():
    return fit(orders(), target="y", method="linear", **MONTHS)


def test_the_scores_are_those_of_predict_and_of_the_naive_rules_by_hand():
    new, found = sales(12, 14), evaluate(shop_model(), sales(12, 14))
    answers = predict(shop_model(), new, interval=0.9)
    last = np.tile(sales().units[-30:], 2)
    for period, rows in zip(found.periods, (slice(30), slice(30, None)), strict=True):
        assert period.score == pytest.approx((answers.prediction - new.units)[rows].abs().mean())
        assert period.naive["last-value"] == pytest.approx(np.abs(last - new.units)[rows].mean(), rel=1e-4)
    assert found.periods[0].coverage == new.units.between(answers.lower, answers.upper)[:30].mean()
    assert found.periods[1].coverage is None  # No errors were measured two periods ahead.
    assert [(period.period, period.ahead, period.rows) for period in found.periods] == [
        ("2021-01", 1, 30),
        ("2021-02", 2, 30),
    ]


def test_periods_that_were_trained_on_are_left_out():
    found = evaluate(shop_model(), pd.concat([sales(), sales(12, 13)]))
    assert (found.left_out, len(found.periods)) == (360, 1) and "left out 360 rows up to 2020-12" in str(found)
    with pytest.raises(TdgError, match="no labels from after 2020-12"):
        evaluate(shop_model(), sales())


@pytest.mark.slow
def test_an_unchanged_world_seldom_calls_for_retraining_and_a_changed_one_does():
    assert sum(evaluate(order_model(), orders(8, 9, seed=seed)).retrain for seed in range(10)) == 0
    shops = [fit(sales(0, 10, seed=seed), target="units", method="smoothing", **MONTHS) for seed in range(5)]
    assert sum(evaluate(own, sales(10, 11, seed=seed)).retrain for own in shops for seed in range(4)) <= 2
    assert all(evaluate(own, sales(10, 11).eval("units = 1.3 * units")).retrain for own in shops)
    found = evaluate(order_model(), orders(8, 9, slope=-3))
    assert found.periods[0].expected == pytest.approx(0.8, abs=0.06)  # the mean size of a normal error
    assert [word in " ".join(found.reasons) for word in ("than expected", "naive rule constant", "intervals")] == [
        True
    ] * 3


def test_a_file_of_the_largest_series_alone_is_expected_to_have_larger_errors():
    everything, largest = (evaluate(shop_model(), rows) for rows in (sales(12, 13), sales(12, 13)[-8:]))
    assert largest.periods[0].expected > 2 * everything.periods[0].expected and not largest.retrain


def test_the_worst_series_and_the_drifted_input_are_named():
    new = sales(12, 13)
    found = evaluate(shop_model(), new.assign(junk=new.junk + 5, units=new.units + 900 * (new.shop == "s3")))
    worst = found.entities[0]
    assert (worst.name, worst.actual - worst.predicted) == ("s3", pytest.approx(900, abs=5))
    assert next(iter(found.drift)) == "junk" and found.drift["junk"] > 0.5 > 2 * found.drift["promo"]


def test_the_command_gives_json_and_an_exit_status(tmp_path):
    order_model().save(model := tmp_path / "m.tdg")

    def run(slope, *flags):
        orders(8, 9, slope).to_csv(tmp_path / "new.csv", index=False)
        return CliRunner().invoke(app, ["evaluate", str(model), str(tmp_path / "new.csv"), "--json", "-", *flags])

    assert [run(3, "--exit-code").exit_code, run(0).exit_code, (stale := run(0, "--exit-code")).exit_code] == [0, 0, 1]
    assert json.loads(stale.stdout)["retrain"] is True and json.loads(stale.stdout)["periods"][0]["rows"] == 200
    with pytest.raises(TdgError, match="would overwrite the input"):
        evaluate(model, orders(8, 9), json=model)


def test_the_page_keeps_users_text_as_text(tmp_path, canvases):
    table = sales(0, 14).replace({"s29": "<script>"})
    evaluate(fit(table[:360], target="units", method="smoothing", **MONTHS), table[360:], out=tmp_path)
    page = (tmp_path / "evaluation.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page and "evaluation-errors" in canvases


@pytest.mark.parametrize(("method", "make", "target"), [("lag-trees", sales, "units"), ("linear", orders, "y")])
def test_an_updated_model_predicts_as_a_fresh_one(method, make, target, tmp_path):
    options, table = {"target": target, "method": method, **MONTHS}, make(0, 9)
    month = table.date.dt.month
    fit(table[month < 7], out=(path := tmp_path / "m.tdg"), **options)
    for number in (7, 8):
        table[month == number].to_csv(tmp_path / "new.csv", index=False)
        update(path, tmp_path / "new.csv", out=path)
    ours, fresh = (predict(own, table[month == 9], interval=0.9) for own in (path, fit(table[month < 9], **options)))
    pd.testing.assert_frame_equal(ours, fresh, rtol=1e-3)


def test_a_series_period_is_replaced_and_the_command_says_so(capsys):
    corrected = sales()[-2:].assign(units=[1.0, 2.0])
    model = update(shop_model(), corrected)
    assert kept(model) == sorted(
        [*kept(shop_model())[:-30], *(("12-01", y) for y in sales().units[-30:-2].round(6)), ("12-01", 1), ("12-01", 2)]
    )
    assert "replace 2 rows that the model had for 2020-12" in capsys.readouterr().err


@settings(max_examples=8)
@given(st.integers(5, 27), st.integers(0, 4))
def test_a_period_may_go_on_or_overlap_and_equal_rows_are_all_kept(day, overlap):
    table = pd.concat([orders(0, 4)] * 2)
    cut = pd.Timestamp(2020, 4, day)
    options = {"target": "y", "method": "constant", "intervals": False, "entity": "none", **MONTHS}
    new = table[table.date >= cut - pd.Timedelta(days=overlap)]
    model = update(fit(table[table.date < cut], **options), new)
    assert kept(model) == kept(update(model, new)) == kept(fit(table, **options))


def test_new_series_categories_and_classes_are_learnt():
    opened = sales(12, 15).replace({"s29": "new shop"})
    forecast = predict(update(shop_model(), opened), opened[-1:].assign(date=pd.Timestamp("2021-04"), promo=False))
    assert forecast.prediction.item() == pytest.approx(1000, rel=0.15)

    table = orders(0, 8).assign(y=lambda t: pd.Categorical(np.where(t.x > 0, "up", "down")))
    later = orders(8, 11).assign(y=lambda t: np.where(t.other > 1, "Odd", np.where(t.x > 0, "UP", "Down")))
    model = fit(table, target="y", method="linear", known="x", **MONTHS)
    assert evaluate(model, later).periods[0].score >= 100 * (later.y[:200] == "Odd").mean()
    model = update(model, later)
    assert model.classes == ("down", "Odd", "up")
    assert predict(model, later[-1:].assign(other=3.0)).prediction.item() == "Odd"


def test_text_is_learnt_anew_and_old_images_are_not_needed(tmp_path, monkeypatch):
    model = fit(reviews().drop(columns="score"), target="happy", method="linear", intervals=False, **MONTHS)
    later = reviews(300, 1, "2020-07-01")
    later["note"] = later.note.str.replace("great|lovely|superb|fine", "ace", regex=True)
    assert predict(update(model, later), later[-1:].assign(note="ace")).probability_yes.item() > 0.9

    monkeypatch.chdir(tmp_path)
    table = photos(tmp_path)
    fit(table[:40], target="colour", image="photo", method="linear", out="m.tdg", **MONTHS)
    for path in table.photo[:40]:
        (tmp_path / path).unlink()
    assert predict(update("m.tdg", table[40:]), table[40:]).prediction.tolist() == table.colour[40:].tolist()


@pytest.mark.parametrize("command", [evaluate, update])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="y"), "lacks the target 'y'"),
        (lambda t: t.drop(columns="x"), "lacks 'x'"),
        (lambda t: t.assign(y=np.nan), "no row has both"),
        (
            lambda t: t.assign(date=t.date.mask(t.index == 3, pd.Timestamp("2201"))),
            "row 4: 2201-01 is .* from the other",
        ),
        (lambda t: t.assign(y="high"), "is not a number"),
    ],
)
def test_a_wrong_file_is_named(command, spoil, message):
    with pytest.raises(TdgError, match=message):
        command(order_model(), spoil(orders(8, 9)))


def test_a_failed_or_interrupted_update_leaves_the_model_whole(tmp_path, monkeypatch):
    order_model().save(path := tmp_path / "m.tdg")
    before = {file: file.read_bytes() for file in tmp_path.glob("m.*")}

    def half(self, content):
        with self.open("wb") as file:
            file.write(content[:100])
        raise KeyboardInterrupt

    monkeypatch.setattr("pathlib.Path.write_bytes", half)
    with pytest.raises(KeyboardInterrupt):
        update(path, orders(8, 9), out=path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir() if file.suffix != ".lock"} == before


def test_a_gap_and_a_wild_label_draw_warnings(capsys):
    new = orders(10, 11)
    update(order_model(), new.assign(y=new.y.mask(new.index == 4, 1e6)))
    messages = capsys.readouterr().err
    assert "none for the 2 periods between" in messages and "row 5: 1000000 lies far beyond" in messages


def test_a_model_may_keep_no_rows(tmp_path):
    options = {"target": "y", "method": "linear", **MONTHS}
    fit(orders(), keep_rows=False, out=(path := tmp_path / "m.tdg"), **options)
    assert path.stat().st_size < 30_000 and not evaluate(path, orders(8, 9)).periods[0].naive
    with pytest.raises(TdgError, match="holds no rows: it was fitted with --no-keep-rows"):
        update(path, orders(8, 9))


def test_an_own_method_and_metric_come_along(tmp_path):
    worst = Metric("worst", lambda y, p: np.abs(y - p).max(), "regression")
    model = fit(orders(), target="y", method=Line, metric=worst, out=tmp_path / "m.tdg", **MONTHS)
    assert evaluate(update(model, orders(8, 9)), orders(9, 10)).metric == "worst"
    with pytest.raises(TdgError, match="needs the metric 'worst'"):
        evaluate(load_model(tmp_path / "m.tdg", method=Line), orders(8, 9))


def test_importance_has_its_known_size_under_the_columns_own_names(tmp_path):
    order_model().save(tmp_path / "m.tdg")
    importance = load_model(tmp_path / "m.tdg").importance
    # Swapping x leaves an error of deviation √(2 · 3² + 1), in place of 1.
    assert importance == pytest.approx({"x": 0.8 * (19**0.5 - 1), "other": 0, "date": 0}, abs=0.3)
    assert [name for name, value in shop_model().importance.items() if value > 1] == ["shop", "promo"]
    text = fit(reviews().drop(columns="score"), target="happy", method="linear", **MONTHS).importance
    assert (text["note"], text["items"]) == pytest.approx((50, 0), abs=8)


def test_importance_is_out_of_time_so_a_column_learnt_by_heart_has_none():
    table = orders().assign(y=lambda t: t.other.sample(frac=1, random_state=0).to_numpy())
    model = fit(
        table,
        target="y",
        method="boosted-trees",
        settings={"leaf_rows": 1, "learning_rate": 0.5, "trees": 40},
        **MONTHS,
    )
    assert (predict(model, table).prediction - table.y).abs().mean() < 0.5 and max(model.importance.values()) < 0.1


def test_a_time_of_two_columns_has_one_importance_under_both_names():
    moments = pd.date_range("2020", periods=24 * 120, freq="h")
    table = pd.DataFrame({"day": moments.normalize(), "hour": moments.hour, "y": 1.5 * moments.hour})
    model = fit(table, target="y", time="day,hour", every="month", entity="none", method="linear")
    assert model.importance == pytest.approx({"day and hour": 12}, abs=1.5)  # two random hours are 8 apart
