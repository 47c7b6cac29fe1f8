"""A model in service: one row's prediction, a backtest and its repeat, and a column of very many categories."""

import resource
import time

import lightgbm
import numpy as np
import pandas as pd
import pytest

import tdgbench

MONTHS = {"time": "date", "target": "y", "every": "month"}


def hourly(rows=8760):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"x{n}": rng.normal(size=rows) for n in range(6)} | {"kind": rng.choice(list("abcd"), rows)})
    table["date"] = pd.date_range("2021", periods=rows, freq="h")
    return table.assign(y=table.x0 + np.sin(table.x1) + (table.date.dt.hour > 12) + rng.normal(size=rows))


def plain(table):
    x = table.drop(columns=["date", "y"]).astype({"kind": "category"})
    return lightgbm.LGBMRegressor(verbosity=-1, n_jobs=1).fit(x, table.y), x


def seconds(function, times=1):
    """Processor seconds, with those of the workers that have ended."""

    def clock():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = clock()
    for _ in range(times):
        function()
    return (clock() - start) / times


@pytest.mark.parametrize("entity", ["none", None])
def test_one_row(benchmark, figures, entity):
    model, (trees, x) = tdgbench.fit(hourly(), method="trend-trees", entity=entity, **MONTHS), plain(hourly())
    row, theirs = hourly(8761).drop(columns="y")[-1:], x[-1:]

    def both():
        pairs = [
            [seconds(f, 20) for f in (lambda: tdgbench.predict(model, row), lambda: trees.predict(theirs))]
            for _ in range(9)
        ]
        return np.median(pairs, axis=0)

    ours, own = benchmark.pedantic(both)
    figures["service"] |= {
        f"one row, entity={entity}: ms": 1e3 * ours,
        f"one row, entity={entity}: times LightGBM": ours / own,
    }
    assert ours < 4 * own


def test_a_default_backtest_and_the_next(benchmark, figures, tmp_path, capsys):
    def run(rows):
        return seconds(lambda: tdgbench.backtest(hourly(8760 + 744)[:rows], out=tmp_path, jobs=1, **MONTHS))

    plain(table := hourly())
    first, one = benchmark.pedantic(run, [8760]), seconds(lambda: plain(table), 10)
    capsys.readouterr()
    again = run(8760 + 744)
    figures["service"] |= {
        "backtest: s": first,
        "backtest: LightGBM fits": first / one,
        "with one more period: s": again,
    }
    assert "of an earlier backtest had the same rows" in capsys.readouterr().err
    assert first < 260 * one and again < first


@pytest.mark.parametrize("method", ["trend-trees", "blend"])
def test_50_000_categories(benchmark, figures, method):
    def run(count):
        rng, table = np.random.default_rng(0), hourly(8760).sample(200_000, replace=True, random_state=0)
        codes = rng.integers(count, size=len(table))
        table = table.assign(code=[f"c{code}" for code in codes], y=table.y + rng.normal(size=count)[codes])
        return seconds(lambda: tdgbench.fit(table, method=method, entity="none", intervals=False, **MONTHS))

    few, many = benchmark.pedantic(lambda: (run(500), run(50_000)))
    figures["service"] |= {f"{method}, 500 categories: s": few, f"{method}, 50,000 categories: s": many}
    assert many < 2 * few
