"""Three public tables, each from the file as published to a report, a saved model and predictions."""

import os
from pathlib import Path

import pandas as pd
import pytest

from tdgbench.deploy import backtest, fit, predict
from tests.tables.samples import understood

# Each has its rows, its finished periods and its options.
TABLES = {
    "AirQualityUCI.csv": (9357, 13, {"time": "Date,Time", "target": "CO(GT)", "every": "month", "na_values": -200}),
    "hour.csv": (
        17379,
        8,
        {"time": "dteday,hr", "target": "cnt", "every": "quarter", "drop": "instant,casual,registered"},
    ),
    "weather.csv": (18159, 10, {"target": "target", "domains": 10}),
}


def published(name):
    path = Path(os.environ.get("TDGBENCH_DATA", ""), "extra", name)
    if not path.is_file():
        pytest.skip(f"extra/{name} is not in $TDGBENCH_DATA")
    return path


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_a_published_table_goes_all_the_way(name, tmp_path, quick):
    path, (rows, periods, options) = published(name), TABLES[name]
    options = options | {"settings": {"trees": 40}}
    result = backtest(path, **options, methods="constant,boosted-trees", seeds=1, folds=1, out=tmp_path)
    assert (result.recommended, result.records[0].target) == ("boosted-trees", periods - 1)
    assert "Use boosted-trees" in (tmp_path / "report.html").read_text()

    model = fit(path, **options, method=result.recommended, out=tmp_path / "model.tdg")
    predict(tmp_path / "model.tdg", path, out=tmp_path / "predictions.csv")
    written = pd.read_csv(tmp_path / "predictions.csv", dtype=str)
    assert len(written) == rows
    assert list(map(float, written.prediction)) == predict(model, path).prediction.tolist()


def test_the_code_for_a_missing_reading_draws_a_warning():
    *_, warning = understood(published("AirQualityUCI.csv"), "CO(GT)", "Date,Time").warnings
    assert "--na-values=-200" in warning


def test_the_row_counter_and_the_parts_of_the_count_draw_warnings():
    leak, identifier = understood(published("hour.csv"), "cnt", "dteday,hr").warnings
    assert "'instant' looks like an identifier" in identifier
    assert "'casual', 'registered' give the target away" in leak
