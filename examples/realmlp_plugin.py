"""RealMLP as a plug-in, with the time as an input. It is no dependency of tdgbench, so install it first:

    pip install "pytabkit>=1.8"
    make drift ARGS="--plugin examples/realmlp_plugin.py --methods realmlp --with-reference"

Holzmüller, Grinsztajn and Steinwart, "Better by Default: Strong Pre-Tuned MLPs and Boosted Trees on Tabular Data",
NeurIPS 2024. It keeps the authors' tuned defaults, with these departures:

- The best epoch is chosen on the newest source, not on random rows. A second network is then trained on all the sources
  up to that epoch. With one source, its last fifth validates.
- The 256 epochs are cut to fit `steps` updates, so that a large table costs about as much as a small one.
- It trains on absolute error under `mae`, and without label smoothing where the metric judges probabilities.
- RealMLP refuses gaps, so a missing number becomes the median, with a column that marks it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor
from sklearn.impute import SimpleImputer

from tdgbench import Config, Domain, Method, Task, around, choice, log_range, setting

BATCH_SIZE, MOST_EPOCHS = 256, 256
ERRORS = {"error_pct": "class_error", "balanced_error_pct": "1-balanced_accuracy"}


@dataclass(frozen=True)
class RealMLPConfig(Config):
    steps: int = setting(2000, f"updates of each network, within {MOST_EPOCHS} epochs", around(0.25, 4))
    rate_factor: float = setting(1.0, "the learning rate over the authors' default", log_range(0.3, 3))
    dropout: float = setting(0.15, "the share of units dropped at first", choice(0.0, 0.15, 0.3), limits=(0, 0.9))


class RealMLP(Method):
    name = "realmlp"
    label = "RealMLP"
    citation = "Holzmüller et al., NeurIPS 2024"
    input_encoding = "native"
    Config = RealMLPConfig
    config: RealMLPConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        self.task, y = task, np.concatenate([d.y for d in sources])
        self.imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        self.imputer.fit(np.concatenate([self.numbers(d.x, d.time) for d in sources]))
        rows = pd.concat([self.frame(d.x, d.time) for d in sources], ignore_index=True)
        held_out = len(sources[-1].y) if len(sources) > 1 else max(1, len(y) // 5)
        self.model = self.estimator(len(y))
        categories = [f"category {column}" for column in task.categorical]
        self.model.fit(rows, y, val_idxs=np.arange(len(y) - held_out, len(y)), cat_col_names=categories)

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        rows = self.frame(x, time)
        if not self.task.is_classification:
            return np.ravel(self.model.predict(rows))
        return self.model.predict_proba(rows) @ np.eye(self.task.outputs)[self.model.classes_]

    def estimator(self, rows: int) -> RealMLP_TD_Classifier | RealMLP_TD_Regressor:
        config, metric = self.config, self.task.metric
        epochs = int(np.clip(round(config.steps * BATCH_SIZE / rows), 1, MOST_EPOCHS))
        shared = {"n_epochs": epochs, "n_refit": 1, "p_drop": config.dropout}
        shared |= {"random_state": self.seed, "n_threads": 1, "device": self.device}
        if self.task.is_classification:
            judge, smooth = ERRORS.get(metric, "cross_entropy"), metric in ERRORS
            return RealMLP_TD_Classifier(lr=0.04 * config.rate_factor, val_metric_name=judge, use_ls=smooth, **shared)
        loss, judge = ("mae", "mae") if metric == "mae" else ("mse", "rmse")
        return RealMLP_TD_Regressor(
            lr=0.2 * config.rate_factor, train_metric_name=loss, val_metric_name=judge, **shared
        )

    def numbers(self, x: np.ndarray, time: float) -> np.ndarray:
        numbers = np.delete(x.reshape(len(x), -1), list(self.task.categorical), axis=1)
        return np.column_stack([numbers, np.full(len(x), self.position(time))])

    def frame(self, x: np.ndarray, time: float) -> pd.DataFrame:
        rows = pd.DataFrame(self.imputer.transform(self.numbers(x, time))).add_prefix("x")
        return rows.assign(
            **{f"category {i}": np.nan_to_num(x[:, i], nan=-1).astype(int) for i in self.task.categorical}
        )
