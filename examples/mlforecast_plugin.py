"""mlforecast with LightGBM as a plug-in. It needs pandas below 3, so give it a new environment:

    pip install . mlforecast
    tdgbench run --suite panel --plugin examples/mlforecast_plugin.py --methods mlforecast --with-reference

It has the parts that its guides recommend: lags up to a season, moving and seasonal means, the place in the
season, the entity as a static feature, and the inputs that are known ahead. It trains on the metric's loss, and
forecasts further periods recursively. Of the four set-ups with and without differences and a scaler for each series,
the default had the least error on the validation periods.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from _series import SeriesMethod
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import ExpandingMean, ExponentiallyWeightedMean, RollingMean, SeasonalRollingMean
from mlforecast.target_transforms import Differences, LocalStandardScaler

from tdgbench import Config, Domain, Task, around, choice, setting


@dataclass(frozen=True)
class MLForecastConfig(Config):
    trees: int = setting(200, "boosting rounds", around(0.5, 3))
    differences: bool = setting(True, "model each series' changes", choice(False, True))
    scaler: bool = setting(False, "standardise each series", choice(False, True))


class MLForecastTrees(SeriesMethod):
    name = "mlforecast"
    label = "mlforecast"
    citation = "Nixtla"
    Config = MLForecastConfig
    config: MLForecastConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        table, config = self.long_table(sources, task), self.config
        season = self.season if self.season < len(sources) else 0
        means = [ExpandingMean(), ExponentiallyWeightedMean(0.3), *(RollingMean(n, 1) for n in (3, max(season, 6)))]

        def phase(periods: pd.Series) -> pd.Series:
            return periods % max(season, 1)

        objective = "l1" if task.metric == "mae" else "l2"
        trees = LGBMRegressor(n_estimators=config.trees, learning_rate=10 / config.trees, objective=objective)
        self.library = MLForecast(
            {"trees": trees.set_params(random_state=self.seed, n_jobs=1, verbosity=-1)},
            freq=1,
            lags=sorted({1, 2, 3, season or 1, season + 1}),
            lag_transforms={1: means} | ({season: [SeasonalRollingMean(season, 3, 1)]} if season else {}),
            date_features=[phase],
            target_transforms=[*[Differences([1])] * config.differences, *[LocalStandardScaler()] * config.scaler],
        )
        self.latest = table.groupby("unique_id").last()[list(self.inputs.values())]
        table["entity"] = table.unique_id.str.partition("/")[0].astype("category")
        static = ["entity"] * (len(self.keys) > 1)
        table = table if static else table.drop(columns="entity")
        self.library.fit(table, static_features=static, dropna=False, weight_col="seen")

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        """The periods in between are given the tested one's inputs."""
        last, ahead, future = len(self.source_times) - 1, self.ahead(time), None
        if self.inputs:
            known = self.rows(x).groupby("unique_id").mean().reindex(self.latest.index).fillna(self.latest)
            future = pd.concat(known.assign(ds=last + step) for step in range(1, ahead + 1)).reset_index()
        forecasts = self.library.predict(ahead, X_df=future)
        return self.answers(x, forecasts[forecasts.ds == last + ahead].set_index("unique_id").trees)
