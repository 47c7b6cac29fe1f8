"""A user's table: one row's prediction, a fit's overhead, a backtest and what follows it, and very many categories."""

import lightgbm
import numpy as np
import pandas as pd
import pytest

import tdgbench
from tests.benchmarks.measuring import FULL, seconds_of, sized

MONTHS = {"time": "date", "target": "y", "every": "month"}
FEW_TREES = sized({}, {"trees": 5})


@pytest.fixture(autouse=True)
def without_workers_when_tiny(request):
    if not FULL:
        request.getfixturevalue("quick")


def numbers(rows):
    """Events of one year with ten numbers each, and no series."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"x{n}": rng.normal(size=rows).round(4) for n in range(10)})
    table["date"] = pd.Timestamp("2021") + pd.to_timedelta(np.sort(rng.integers(365, size=rows)), "D")
    return table.assign(y=(table.x0 + np.sin(table.x1) + rng.normal(size=rows)).round(4))


def shops(rows):
    """Series of 50 months, with four columns of text and a second date."""
    rng = np.random.default_rng(0)
    shop = np.arange(rows) % (rows // 50)
    table = pd.DataFrame({"date": pd.date_range("2019", periods=50, freq="MS").repeat(rows // 50)})
    table["shop"] = np.char.add("shop ", shop.astype(str))
    table["region"] = np.array(["north", "south", "east", "west"])[shop % 4]
    table["offer"] = rng.choice(["none", "leaflet", "display"], rows)
    table["weather"] = rng.choice(["dry", "wet"], rows)
    table["ordered"] = table.date - pd.to_timedelta(rng.integers(30, size=rows), "D")
    table["price"] = rng.uniform(1, 3, rows).round(2)
    return table.assign(y=rng.poisson((20 + shop % 100) * (1 + (table.offer != "none")) / table.price))


def hourly(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"x{n}": rng.normal(size=rows) for n in range(6)} | {"kind": rng.choice(list("abcd"), rows)})
    table["date"] = pd.date_range("2021", periods=rows, freq=sized("h", "D"))
    return table.assign(y=table.x0 + np.sin(table.x1) + (table.date.dt.hour > 12) + rng.normal(size=rows))


def plain_trees(table):
    x = table.drop(columns=["date", "y"])
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    return lightgbm.LGBMRegressor(verbosity=-1, n_jobs=1).fit(x, table.y), x


def side_by_side(functions, rounds, calls=1):
    """Each function's median seconds a call, from rounds that take the functions in turn."""
    times = [[seconds_of(lambda f=f: [f() for _ in range(calls)]) for f in functions] for _ in range(sized(rounds, 1))]
    return np.median(times, axis=0) / calls


@pytest.mark.parametrize("make", [numbers, shops])
def test_one_row(figures, make, tmp_path):
    table = make(sized(10_000, 500))
    options = {"method": "trend-trees", "intervals": False, "settings": FEW_TREES, **MONTHS}
    tdgbench.fit(table, out=tmp_path / "m.tdg", **options)
    model = tdgbench.load_model(tmp_path / "m.tdg")
    frame = table.drop(columns="y")[-1:]
    frame = frame.assign(**{name: frame[name] + pd.Timedelta(days=31) for name in frame.select_dtypes("datetime")})
    row = frame.iloc[0].to_dict()
    trees, x = plain_trees(numbers(sized(10_000, 100)))
    theirs = x[-1:]
    calls = [
        lambda: trees.predict(theirs),
        lambda: tdgbench.predict(model, frame),
        lambda: tdgbench.predict(model, row),
    ]
    lightgbm_seconds, *ours = side_by_side(calls, 9, sized(50, 1))
    for form, seconds in zip(("frame", "dictionary"), ours, strict=True):
        figures["service"][f"one row of {make.__name__}, as a {form}: ms"] = 1e3 * seconds
        figures["service"][f"one row of {make.__name__}, as a {form}: times LightGBM"] = seconds / lightgbm_seconds
    assert tdgbench.predict(model, frame).prediction.item() == tdgbench.predict(model, row).prediction.item()
    if FULL:
        assert max(ours) < 4 * lightgbm_seconds


@pytest.mark.parametrize(("make", "limit"), [(numbers, 6.5), (shops, 13)])
def test_the_fit_of_a_constant(figures, make, limit, tmp_path):
    make(sized(500_000, 500)).to_csv(path := tmp_path / "table.csv", index=False)
    calls = [lambda: pd.read_csv(path), lambda: tdgbench.fit(path, method="constant", out=tmp_path / "m", **MONTHS)]
    reading, fitting = side_by_side(calls, 5)
    figures["service"][f"fit of constant on {make.__name__}: s"] = fitting
    figures["service"][f"fit of constant on {make.__name__}: times read_csv"] = fitting / reading
    assert (tmp_path / "m.rows").exists()
    if FULL:
        assert fitting < limit * reading


@pytest.mark.parametrize("make", [numbers, shops])
def test_a_fit_after_its_backtest(figures, make, tmp_path, capsys):
    table = make(sized(20_000, 500))
    options = {"settings": FEW_TREES, **MONTHS}

    def fit(**more):
        return seconds_of(lambda: tdgbench.fit(table, method="trend-trees", **options, **more))

    fit(intervals=False)  # The first one imports what it needs.
    untested = fit(intervals=False)
    alone = fit()
    tdgbench.backtest(table, methods="trend-trees", out=tmp_path, jobs=1, **options)
    after = fit()
    figures["service"][f"fit on {make.__name__}, over one with no tests: alone"] = alone / untested
    figures["service"][f"fit on {make.__name__}, over one with no tests: after a backtest"] = after / untested
    assert "the tests reuse 4 fits" in capsys.readouterr().err
    if FULL:
        assert after < 2 * untested


def test_a_default_backtest_and_the_next(figures, tmp_path, capsys):
    year, month = sized((8760, 744), (365, 31))
    options = {"out": tmp_path, "jobs": 1, "methods": sized(None, "constant,linear"), **MONTHS}
    table = hourly(year + month)
    one = seconds_of(lambda: plain_trees(table[:year]), 11)
    first = seconds_of(lambda: tdgbench.backtest(table[:year], **options))
    capsys.readouterr()
    again = seconds_of(lambda: tdgbench.backtest(table, **options))
    figures["service"] |= {
        "backtest: s": first,
        "backtest: LightGBM fits": first / one,
        "with one more period: s": again,
    }
    assert "of an earlier backtest had the same rows" in capsys.readouterr().err
    if FULL:
        assert first < 260 * one and again < first


@pytest.mark.parametrize("method", sized(["trend-trees", "blend"], ["trend-trees"]))
def test_50_000_categories(figures, method):
    def run(count):
        rng = np.random.default_rng(0)
        table = hourly(sized(8760, 365)).sample(sized(200_000, 500), replace=True, random_state=0)
        codes = rng.integers(count, size=len(table))
        table = table.assign(code=[f"c{code}" for code in codes], y=table.y + rng.normal(size=count)[codes])
        options = {"method": method, "entity": "none", "intervals": False, "settings": FEW_TREES, **MONTHS}
        models = []
        seconds = seconds_of(lambda: models.append(tdgbench.fit(table, **options)))
        assert models[0].spec.column("code").kind == "category"
        return seconds

    few, many = run(sized(500, 5)), run(sized(50_000, 100))
    figures["service"] |= {f"{method}, 500 categories: s": few, f"{method}, 50,000 categories: s": many}
    if FULL:
        assert many < 2 * few
