"""A panel's sources as the series that a forecasting library takes: one value a period, with no gaps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tdgbench import Domain, Method, Task


class SeriesMethod(Method):
    """A base for plug-ins that keep their own history. Each weekday and hour of an entity is a series."""

    tasks = ("regression",)
    input_encoding = "native"
    history = "own"

    def long_table(self, sources: Sequence[Domain], task: Task) -> pd.DataFrame:
        """`unique_id`, `ds`, `y` in its own units, the numeric inputs, and `seen`, which is 0 in a filled gap."""
        columns = dict(enumerate(task.columns))
        self.keys = [i for i, column in columns.items() if column.role == "entity"]
        self.inputs = {i: f"x{i}" for i, c in columns.items() if c.role == "input" and c.kind == "number"}
        self.season = task.periods.season if task.periods else 0
        self.shift, self.scale = sources[-1].shift, sources[-1].scale
        if len(np.unique(sources[-1].x[:, self.keys], axis=0)) < len(sources[-1].y) / 1.5:
            self.keys += [i for i, column in columns.items() if column.role == "calendar" and column.kind == "category"]
        rows = pd.concat(self.rows(d.x).assign(ds=n, y=d.y * d.scale + d.shift) for n, d in enumerate(sources))
        table = rows.groupby(["unique_id", "ds"]).mean().astype(float).assign(seen=1.0)
        self.pooled = float(rows.y[rows.ds == len(sources) - 1].median())
        self.newest = rows.groupby("unique_id").ds.max()

        grid = table.reindex(
            pd.MultiIndex.from_product([self.newest.index, range(len(sources))], names=table.index.names)
        )
        grid["y"] = grid.y.unstack().interpolate(axis=1).stack(future_stack=True)
        grid[list(self.inputs.values())] = grid[list(self.inputs.values())].groupby("unique_id").ffill()
        return grid.fillna({"seen": 0}).dropna(subset="y").reset_index()

    def rows(self, x: np.ndarray) -> pd.DataFrame:
        names = ["/".join(map(str, key)) for key in x[:, self.keys].tolist()]
        return pd.DataFrame({"unique_id": names, **{name: x[:, index] for index, name in self.inputs.items()}})

    def ahead(self, time: float) -> int:
        return max(1, round(self.position(time) - self.position(self.source_times[-1])))

    def answers(self, x: np.ndarray, forecasts: pd.Series) -> np.ndarray:
        """From a forecast for each series. A new series gets the last period's median."""
        return (self.rows(x).unique_id.map(forecasts).fillna(self.pooled).to_numpy(float) - self.shift) / self.scale
