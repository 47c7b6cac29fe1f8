"""AutoGluon as a plug-in, with the time as an input. It needs pandas below 3, so give it a new environment:

    pip install . "autogluon.tabular[lightgbm,catboost,xgboost,fastai]>=1.6.3"
    tdgbench run --suite drift --plugin examples/autogluon_plugin.py --methods autogluon --with-reference

It chooses and weighs its models on the newest sources, and then refits the chosen ones on all of them, outside its time
limit. With one source it validates on random rows.

It trains until its time is up, so its scores depend on the machine and do not repeat exactly.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

from tdgbench import Config, Domain, Method, Task, setting

METRICS = {
    "error_pct": "accuracy",
    "balanced_error_pct": "balanced_accuracy",
    "mae": "mean_absolute_error",
    "rmse": "root_mean_squared_error",
}


@dataclass(frozen=True)
class AutoGluonConfig(Config):
    seconds: int = setting(30, "the time limit of the search among models, on one core")
    presets: str = setting("medium_quality", "AutoGluon's presets")


class AutoGluon(Method):
    name = "autogluon"
    label = "AutoGluon"
    citation = "Erickson et al., 2020"
    input_encoding = "native"
    Config = AutoGluonConfig
    config: AutoGluonConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        self.task, self.folder = task, tempfile.TemporaryDirectory()
        rows = pd.concat([self.frame(d.x, d.time).assign(y=d.y) for d in sources], ignore_index=True)
        kind = "regression" if not task.is_classification else "binary" if rows.y.nunique() == 2 else "multiclass"
        metric = METRICS.get(task.metric, "log_loss" if task.is_classification else METRICS["rmse"])
        seed = {"random_state": self.seed}
        self.predictor = TabularPredictor("y", kind, metric, self.folder.name, verbosity=0, learner_kwargs=seed)
        self.predictor.fit(
            rows,
            time_limit=self.config.seconds,
            presets=self.config.presets,
            validation_structure={"time_on": "time"} if len(sources) > 1 else None,
            refit_full="best",  # or the newest rows, which matter most, would never be trained on
            set_best_to_refit_full=True,
            num_cpus=1,
            num_gpus=0,
        )

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        rows = self.frame(x, time)
        if not self.task.is_classification:
            return np.asarray(self.predictor.predict(rows))
        return np.asarray(self.predictor.predict_proba(rows).reindex(columns=range(self.task.outputs), fill_value=0))

    def frame(self, x: np.ndarray, time: float) -> pd.DataFrame:
        rows = pd.DataFrame(x.reshape(len(x), -1))
        for column in self.task.categorical:
            rows[column] = "code " + rows[column].astype(str)  # AutoGluon takes text for categories
        return rows.add_prefix("x").assign(time=self.position(time))
