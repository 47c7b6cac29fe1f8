"""statsforecast's AutoETS as a plug-in. It needs pandas below 3, so give it a new environment:

pip install . statsforecast
tdgbench run --suite panel --plugin examples/autoets_plugin.py --methods autoets --with-reference
"""

from collections.abc import Sequence

import numpy as np
from _series import SeriesMethod
from statsforecast import StatsForecast, models

from tdgbench import Domain, Task

LONGEST_SEASON = 24  # ETS estimates a state for each place in the season; beyond this, the season is taken out first


class AutoETS(SeriesMethod):
    name = "autoets"
    label = "AutoETS"
    citation = "Hyndman et al., 2008, as in statsforecast"

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        table = self.long_table(sources, task)
        table = table.loc[table.ds <= table.unique_id.map(self.newest), ["unique_id", "ds", "y"]]
        model = models.AutoETS(self.season if 1 < self.season <= LONGEST_SEASON else 1)
        if LONGEST_SEASON < self.season < len(sources) / 2:
            model = models.MSTL(self.season, trend_forecaster=models.AutoETS(model="ZZN"))
        # A series too short for ETS gets its last value.
        self.library = StatsForecast([model], freq=1, fallback_model=models.Naive()).fit(table)

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        step = len(self.source_times) - 1 + self.ahead(time)
        forecasts = self.library.predict(step - int(self.newest.min()))
        return self.answers(x, forecasts[forecasts.ds == step].set_index("unique_id").iloc[:, -1])
