"""BoostedTrees: gradient-boosted decision trees on the pooled rows of all sources. Time is ignored.

A yardstick: the usual first choice for a table. Ke et al., "LightGBM", NeurIPS 2017.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

import numpy as np

from tdgbench import Config, Domain, Method, State, Task, TdgError, around, linear_range, log_range, setting

MAX_COLUMNS = 100  # that one tree considers, which bounds its cost on images and wide tables
BINNING_CELLS = 10**7  # sampled to place the bins, at 12 bytes each
# With many classes, rounds are fewer and bolder.
FEWEST_ROUNDS = 35
FEWEST_LEAVES = 6
MAX_RATE = 0.5
MAX_LEAF_STEP = 0.6  # in logits; a rare class's Newton step is about the number of classes, and would overshoot


@dataclass(frozen=True)
class BoostedTreesConfig(Config):
    trees: int = setting(
        200, "boosting rounds; beyond two classes, each adds a tree a class", around(0.2, 3), images=80
    )
    learning_rate: float = setting(
        0.05, "the weight of each new tree", log_range(0.02, 0.3), images=0.2, limits=(1e-6, 1)
    )
    leaves: int = setting(31, "the most leaves in a tree", around(0.2, 3), images=15, limits=(2, 4096))
    leaf_rows: int = setting(20, "the fewest rows in a leaf; at most a tenth of all rows", around(0.1, 5))
    column_share: float = setting(
        0.8, f"the share of columns drawn for a tree; at most {MAX_COLUMNS}", linear_range(0.4, 1), limits=(0.01, 1)
    )
    l2_weight: float = setting(0.1, "L2 penalty on the leaves' values", log_range(1e-3, 30))
    objective: Literal["metric", "l1", "l2", "huber"] = setting(
        "metric", "absolute error (l1), squared error (l2), Huber's blend, or the metric's", only="regression"
    )
    many_classes: int = setting(
        20, "with more classes than this, trees are fewer and smaller; 0 for never", limits=(0, 1e9), formerly=0
    )


def _lightgbm() -> ModuleType:
    """Imported on use, so that other methods work where it cannot load."""
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        raise TdgError(
            f"LightGBM cannot load ({error}). It needs its package (`pip install lightgbm`) and OpenMP: "
            "`brew install libomp` on macOS, `apt install libgomp1` on Debian or Ubuntu"
        ) from error
    return lightgbm


class BoostedTrees(Method):
    name = "boosted-trees"
    label = "BoostedTrees"
    group = "yardsticks"
    order = 2
    citation = "Ke et al., NeurIPS 2017"
    input_encoding = "native"
    Config = BoostedTreesConfig
    config: BoostedTreesConfig

    def fit(self, sources: Sequence[Domain], task: Task) -> None:
        lightgbm = _lightgbm()
        self.task = task
        x = self._flattened(np.concatenate([domain.x for domain in sources]))
        y = np.concatenate([domain.y for domain in sources])
        # LightGBM reads NaN as 0 in a column that had none in training. A column that had some gets NaN here.
        self.fill = np.array([np.median(column) for column in x.T])
        self.fill[list(task.categorical)] = np.nan
        rows = lightgbm.Dataset(x, y, categorical_feature=list(task.categorical))
        self.booster = lightgbm.train(self._parameters(*x.shape), rows)

    def predict(self, x: np.ndarray, time: float) -> np.ndarray:
        x = self._flattened(x)
        answers = np.asarray(self.booster.predict(np.where(np.isnan(x), self.fill, x), num_threads=1))
        if self.task.is_classification and self.task.outputs <= 2:  # the answer is the second class's probability
            return np.column_stack([1 - answers, answers])[:, : self.task.outputs]
        return answers

    def export_state(self) -> State:
        text = self.booster.model_to_string().encode()
        arrays = {"model": np.frombuffer(text, np.uint8).copy(), "fill": self.fill.copy()}
        return State(arrays, {"sha256": hashlib.sha256(text).hexdigest()})

    def import_state(self, state: State, task: Task) -> None:
        text = state.arrays["model"].tobytes()
        # LightGBM crashes the process on a truncated model.
        if hashlib.sha256(text).hexdigest() != state.values["sha256"]:
            raise TdgError("the saved trees do not match their checksum; restore the model from a copy or fit it again")
        self.task = task
        self.fill = state.arrays.get("fill", np.array(np.nan))  # a model without it gets its inputs filled
        self.booster = _lightgbm().Booster(model_str=text.decode())

    def _flattened(self, x: np.ndarray) -> np.ndarray:
        return x.reshape(len(x), np.prod(self.task.input_shape))

    def _objective(self) -> str:
        if self.task.is_classification:
            return "multiclass" if self.task.outputs > 2 else "binary"
        if self.config.objective == "metric":
            return "l1" if self.task.metric == "mae" else "l2"
        return self.config.objective

    def _parameters(self, rows: int, columns: int) -> dict[str, Any]:
        config, classes = self.config, self.task.outputs
        objective = self._objective()
        leaf_rows = max(1, min(config.leaf_rows, rows // 10))
        parameters = {
            "objective": objective,
            "num_class": classes if objective == "multiclass" else 1,
            "num_iterations": config.trees,
            "learning_rate": config.learning_rate,
            "num_leaves": config.leaves,
            "min_data_in_leaf": leaf_rows,
            # LightGBM's own values never split off fewer than 100 rows by category, or a category of under 10.
            "min_data_per_group": leaf_rows,
            "cat_smooth": 2,
            "max_cat_threshold": 128,
            "min_data_in_bin": 1,
            "bin_construct_sample_cnt": min(200_000, BINNING_CELLS // columns),
            "max_bin": 255 if columns <= MAX_COLUMNS else 31,
            "feature_fraction": min(config.column_share, MAX_COLUMNS / columns),
            "lambda_l2": config.l2_weight,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,  # left open, the layout is chosen by a timing
            "num_threads": 1,
            "verbosity": -1,
        }
        return parameters | (self._economies(rows // leaf_rows) if classes > config.many_classes > 0 else {})

    def _economies(self, possible_leaves: int) -> dict[str, Any]:
        """A round adds a tree for each class, and a class's tree needs no more leaves than its own rows can fill."""
        config, classes = self.config, self.task.outputs
        rounds = min(config.trees, max(FEWEST_ROUNDS, config.trees * config.many_classes // classes))
        rate = max(config.learning_rate, min(config.learning_rate * config.trees / rounds, MAX_RATE))
        return {
            "num_iterations": rounds,
            "learning_rate": rate,
            "max_delta_step": MAX_LEAF_STEP / rate,
            "num_leaves": min(config.leaves, max(FEWEST_LEAVES, possible_leaves // classes)),
        }
