"""Large labels that are real are learnt, and a typing error is not."""

import numpy as np
import pandas as pd
import pytest

from tdgbench import fit, predict
from tests.tables.panels import forecast, grid

METHODS = pytest.mark.parametrize("method", ["trend-trees", pytest.param("blend", marks=pytest.mark.slow)])


@pytest.mark.slow
@METHODS
@pytest.mark.parametrize("entity", [None, "none"])
def test_one_large_customer_among_many(method, entity):
    rng = np.random.default_rng(0)
    table = grid(pd.date_range("2023-01-01", periods=13, freq="MS"), [f"c{n}" for n in range(120)])
    sizes = np.tile([20_000, *rng.uniform(50, 500, 119)], 13)
    found = forecast(table.assign(y=sizes * rng.normal(1, 0.03, len(table))), "2024", method, entity=entity)
    assert found.prediction.tolist() == pytest.approx(sizes[:120], rel=0.15, abs=25)


@pytest.mark.slow
@METHODS
def test_a_rare_sale(method):
    rng = np.random.default_rng(0)
    table = grid(pd.date_range("2023-01-01", "2024-01-31"), list("ABCD"))
    table["sale"] = (table.date.dt.day_of_year % 120 == 15).astype(int)
    found = forecast(table.assign(y=rng.poisson(np.where(table.sale, 560, 10))), "2024", method)
    assert found.groupby("sale").prediction.mean().tolist() == pytest.approx([10, 560], rel=0.25)


@pytest.mark.slow
@METHODS
@pytest.mark.parametrize("every", ["day", "month"])
def test_a_jump_in_the_last_days(method, every):
    rng = np.random.default_rng(0)
    table = grid(pd.date_range("2023-01-01", "2024-01-05"), [f"c{n}" for n in range(12)])
    table["y"] = rng.normal(10, 1, len(table)) * np.where(table.date >= "2023-12-29", 1000, 1)
    past, new = table[table.date < "2024"], table[table.date >= "2024"][:12]
    model = fit(past, time="date", target="y", every=every, method=method, intervals=False)
    assert predict(model, new).prediction.median() == pytest.approx(10_000, rel=0.15)


@pytest.mark.parametrize("method", ["trend-trees", "constant", "offline"])
def test_a_lone_typing_error_is_named_and_ruins_no_fit(method, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=200).repeat(2), "x": rng.uniform(size=400)})
    table["y"] = (50 + 10 * table.x).mask(table.index == 390, 5e7)
    options = {"metric": "rmse", "settings": {"steps": 200} if method == "offline" else {}, "intervals": False}
    model = fit(table, time="date", target="y", every="month", method=method, **options)
    assert "column 'y', row 391: 50000000 lies alone" in capsys.readouterr().err
    assert predict(model, table[-5:].assign(x=0.5)).prediction.tolist() == pytest.approx([55] * 5, abs=1)


@pytest.mark.slow
def test_each_of_very_many_categories_is_still_learnt():
    rng = np.random.default_rng(0)
    effects, codes = rng.normal(size=8000), rng.permutation(np.arange(48_000) % 8000)
    table = pd.DataFrame(
        {"code": [f"c{code}" for code in codes], "y": effects[codes] + 0.3 * rng.normal(size=len(codes))}
    )
    model = fit(
        table, target="y", method="boosted-trees", settings={"trees": 30, "learning_rate": 0.2}, intervals=False
    )
    found = predict(model, pd.DataFrame({"code": [f"c{code}" for code in range(8000)]})).prediction
    assert np.abs(found - effects).mean() < 0.25  # 0.8 with nothing learnt
