"""From a timestamped table to next month's predictions: python examples/own_table.py [FOLDER]

The table is generated: a year of deliveries, saved as a German spreadsheet would save it. With a file of your own,
the same three steps are `tdgbench backtest`, `tdgbench fit` and `tdgbench predict`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import backtest, fit, predict


def deliveries(start: str, days: int, seed: int) -> pd.DataFrame:
    """Four deliveries a day. Each kilometre takes a little longer as the months go by."""
    rng = np.random.default_rng(seed)
    date = pd.date_range(start, periods=days).repeat(4)
    km, vehicle = rng.uniform(1, 20, len(date)).round(1), rng.choice(["bike", "van"], len(date))
    pace = np.where(vehicle == "bike", 3.0, 2.0) + (date - pd.Timestamp("2024-01-01")).days / 1000
    minutes = np.round(5 + km * pace + rng.normal(0, 2, len(date)), 1)
    return pd.DataFrame({"date": date, "km": km, "vehicle": vehicle, "minutes": minutes})


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    history = folder / "deliveries.csv"
    deliveries("2024-01-01", days=366, seed=0).to_csv(
        history, index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    )

    # 1. Which method would have done best in the last four months? Without `methods`, five are tried.
    result = backtest(
        history,
        time="date",
        target="minutes",
        every="month",
        methods="constant,boosted-trees,trend-trees",
        jobs=1,
        out=folder / "backtest",
    )
    print(result)

    # 2. Train the recommended method on all the months, and save it.
    fit(history, time="date", target="minutes", every="month", method=result.recommended, out=folder / "model.tdg")

    # 3. Score next month's rows, which have no target yet. A DataFrame does as well as a file.
    january = deliveries("2025-01-01", days=31, seed=1).drop(columns="minutes")
    print(predict(folder / "model.tdg", january, interval=0.9, out=folder / "predictions.csv").head())


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "results/own-table"))
