"""The ablations of the paper's Table 2. Each is `ctot-sde`, with its settings, and one part swapped."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from torch import nn

from tdgbench import TdgError, derived_seed

from .config import DynamicsConfig, NoInterpolationConfig, part
from .dynamics import Trajectories
from .method import CtotSde
from .recurrent import RecurrentDynamics
from .trajectories import squared_distances


class CtRandom(CtotSde):
    name = "ct-random"
    label = "CT+R"
    group = "ablations"
    order = 40
    settings_from = "ctot-sde"

    def link(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.random.randint(len(others), size=len(points))


class CtNearest(CtotSde):
    name = "ct-nearest"
    label = "CT+N"
    group = "ablations"
    order = 41
    settings_from = "ctot-sde"

    def link(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        return squared_distances(points, others).argmin(axis=1)

    def label_weight_in_links(self) -> float:
        return 0.0  # nearest in z alone


class CtotNoInterp(CtotSde):
    name = "ctot-no-interp"
    label = "CTOT-"
    group = "ablations"
    order = 43
    settings_from = "ctot-sde"
    Config: ClassVar[type[Any]] = NoInterpolationConfig

    def interpolation(self, trajectories: Trajectories) -> None:
        return None


class RnnOt(CtotNoInterp):
    name = "rnn-ot"
    label = "RNN+OT"
    group = "ablations"
    order = 42
    settings_from = "ctot-sde"
    min_sources = 2

    def build_dynamics(self, size: int, times: Sequence[float]) -> nn.Module:
        if len(times) < 2:
            raise TdgError("rnn-ot learns from one source to the next, so its window must hold at least 2")
        return RecurrentDynamics(self.task.outputs, size, self.virtual_count, times, part(self.config, DynamicsConfig))

    def fit_dynamics(self, trajectories: Trajectories) -> None:
        super().fit_dynamics(trajectories)
        self.network.dynamics.remember(trajectories, np.random.default_rng(derived_seed(self.seed, "stand-ins")))
