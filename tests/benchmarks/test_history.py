"""The history of 10,000 series, and two methods beside the forecasting libraries, which run if they are installed."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import tdgbench
from tdgbench.catalog.registry import Registry
from tdgbench.core.fitting import checked_prediction, fit_method
from tdgbench.features.plan import fitters_for
from tdgbench.forecasting.splits import split_at

EXAMPLES = Path(__file__).parents[2] / "examples"


def monthly(series, months):
    rng, periods = np.random.default_rng(0), tdgbench.Periods("month")
    sizes, domains = rng.lognormal(4, 1, series), []
    for number in range(500, 500 + months):
        x = np.column_stack([np.arange(series), rng.random(series) < 0.2, rng.uniform(1, 2, series)])
        y = rng.poisson(sizes * (1 + 0.3 * np.sin(number * np.pi / 6)) * (1 + x[:, 1])).astype(float)
        domains.append(tdgbench.Domain(x, y, periods.middle(number)))
    columns = tdgbench.Column("shop", "category", "entity"), tdgbench.Column("promo"), tdgbench.Column("price")
    return tdgbench.Dataset("monthly", domains, tdgbench.Task("regression", (3,)), columns=columns, periods=periods)


def split_of(data, origin, reach):
    return split_at(origin, [origin + 1], data.domains, data.raw_task, fitters_for(data, "native", reach))


def measure(series):
    data, start = monthly(series, 101), time.process_time()
    split_of(data, 99, 1)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return {"seconds": time.process_time() - start, "GB": peak * 1024 / 1e9}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_million_rows_of_history(benchmark, figures):
    def both():
        return [json.loads(subprocess.check_output([sys.executable, __file__, n])) for n in ("1000", "10000")]

    small, big = benchmark.pedantic(both)
    for rows, found in (("100,000", small), ("1,000,000", big)):
        figures["history"] |= {f"{rows} rows: {name}": value for name, value in found.items()}
    assert big["seconds"] < min(10, 13 * small["seconds"])
    assert big["GB"] < 2


@pytest.mark.parametrize(
    ("ours", "peer", "library", "lead"),
    [("smoothing", "autoets", "statsforecast", 20), ("lag-trees", "mlforecast", "mlforecast", 1)],
)
def test_beside_a_peer(benchmark, figures, ours, peer, library, lead):
    """Features, fit and prediction at the last validation origin of every panel with values."""
    pytest.importorskip(library)
    registry, seconds = Registry(EXAMPLES / f"{peer}_plugin.py"), dict.fromkeys((ours, peer), 0.0)
    recipes = [recipe for recipe in registry.select_datasets("panel") if not recipe.task.classes]
    if not all(recipe.is_present for recipe in recipes):
        pytest.skip("needs the panel data")

    def run():
        for recipe in recipes:
            data, origin = recipe.load(), recipe.domain_count - recipe.final_count() - 2
            for entry in registry.select_methods([ours, peer]):
                method, start = entry.create({}), time.process_time()
                [problem] = split_of(data, origin, entry.reach(1, True)).problems
                fit_method(method, problem.sources, problem.task)
                checked_prediction(method, problem.tested[origin + 1], problem.task)
                seconds[entry.name] += time.process_time() - start

    benchmark.pedantic(run)
    figures["history"] |= {f"{name}: processor seconds": value for name, value in seconds.items()}
    assert lead * seconds[ours] <= seconds[peer]


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
