import runpy
from pathlib import Path

import pandas as pd
import pytest


@pytest.mark.slow
def test_the_walk_through_ends_in_good_predictions(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/own_table.py"))
    example["main"](tmp_path)
    truth = example["deliveries"]("2025-01-01", days=31, seed=1).minutes
    predicted = pd.read_csv(tmp_path / "predictions.csv").prediction
    assert (predicted - truth).abs().mean() < 0.5 * (truth - truth.median()).abs().mean()
    assert (tmp_path / "backtest/figures/backtest-drift.png").stat().st_size > 10_000
