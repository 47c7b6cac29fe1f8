"""What makes predictions fit to act on: intervals, kept columns, and warnings of what the model has not met."""

import numpy as np
import pandas as pd
import pytest

from tdgbench import TdgError, fit, load_model, predict
from tests.tables.samples import Line


def noisy(years, rows=300, seed=0, rise=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"year": np.repeat(years, rows), "x": rng.uniform(0, 10, len(years) * rows)})
    return table.assign(y=table.x + rise * (table.year - 2015) + 20 + rng.normal(size=len(table)))


def model_of(method=Line, table=None, **options):
    table = noisy(range(2015, 2021)) if table is None else table
    return fit(table, time="year", every="year", target="y", method=method, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "settings"), [("boosted-trees", {}), ("blend", {"trees": 40, "steps": 100})])
def test_a_saved_model_gives_intervals_that_cover_and_are_no_wider_than_the_noise_needs(tmp_path, method, settings):
    model_of(method, settings=settings, out=tmp_path / "m")
    new = noisy([2021], 2000, seed=1)
    found = predict(tmp_path / "m", new, interval=0.9)
    assert new.y.between(found.lower, found.upper).mean() == pytest.approx(0.9, abs=0.035)
    assert (found.upper - found.lower).mean() == pytest.approx(2 * 1.645, rel=0.2)


def test_intervals_widen_with_the_horizon_and_rows_beyond_it_draw_a_warning(capsys):
    model = model_of("recent-trees", noisy(range(2015, 2021), rise=3), horizon=2)
    capsys.readouterr()
    found = predict(model, noisy([2021, 2022], 1).assign(x=5.0), interval=0.9)
    assert np.diff(found.upper - found.lower)[0] > 3 and not capsys.readouterr().err
    predict(model, noisy([2021, 2024], 3))
    assert "column 'year' puts 3 rows up to 4 periods ahead" in capsys.readouterr().err


def test_a_count_gets_no_negative_bound_and_a_row_with_no_time_none_at_all():
    table = noisy(range(2015, 2021)).assign(y=lambda t: (t.y - 24).clip(0))
    found = predict(model_of("constant", table), pd.DataFrame({"year": [2021, None], "x": 1}), interval=0.9)
    assert found.lower[0] == 0 and found.upper[0] > 3 and found.loc[1, ["lower", "upper"]].isna().all()


@pytest.mark.parametrize(
    ("options", "level", "message"),
    [
        ({}, 90, "between 0 and 1, such as 0.9"),
        ({}, 0.99999, "tested on 1200 rows, too few"),
        ({"intervals": False}, 0.9, "fitted without them"),
        ({"table": noisy([2019, 2020]).assign(y=lambda t: t.x > 5), "known": "x"}, 0.9, "is for regression"),
    ],
)
def test_an_interval_that_cannot_be_given_says_why(options, level, message):
    with pytest.raises(TdgError, match=message):
        predict(model_of("constant", **options), noisy([2021]), interval=level)


def test_inputs_far_outside_are_named_with_their_count(tmp_path, capsys):
    model_of("constant", out=tmp_path / "m")
    predict(load_model(tmp_path / "m"), pd.DataFrame({"year": 2021, "x": [5, 11, 40, -30]}))
    warning = " ".join(capsys.readouterr().err.split())
    assert "column 'x' lies far outside" in warning and "in 2 rows (row 3, 4)" in warning


def test_kept_columns_come_through_as_they_were_written(tmp_path):
    model, source = model_of("constant"), tmp_path / "new.csv"
    source.write_text(
        "Order,year,x,prediction,long,price\n007,2021,1,=a,12345678901234567890,1.50\n010,2021,2,b,2,2.25\n"
    )
    predict(model, source, keep="order,prediction,long,year,price", out=tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert list(found) == ["Order", "input_prediction", "long", "year", "price", "period", "prediction"]
    assert found.iloc[0].tolist()[:4] == ["007", "'=a", "12345678901234567890", "2021"]
    frame = noisy([2021], 2).assign(key=[" a ", None]).set_axis([7, 3])
    assert predict(model, frame, keep=["key"]).key.equals(frame.key)
    with pytest.raises(TdgError, match="did you mean 'Order'"):
        predict(model, source, keep="oder")
