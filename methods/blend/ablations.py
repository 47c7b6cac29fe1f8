"""Blend with one part left out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from .._pooled import Pooled
from ..trend_trees import TrendTrees
from ..trend_trees.linear import Linear
from ..trend_trees.scales import Link
from .method import Blend
from .trust import Trial, trust


class _Some(Blend):
    networks_kept: ClassVar[bool]  # whether those are kept, or the others

    def weights_from(self, trials: Sequence[Trial]) -> np.ndarray:
        kept = np.array(["network" in name for name in self.expert_names]) == self.networks_kept
        weights, own = np.zeros(len(self.expert_names)), [replace(t, answers=t.answers[kept]) for t in trials]
        weights[kept] = trust(own, kept.sum(), self.task, self.config.caution)
        return weights


class _NoCycle(TrendTrees):
    def cycle_in(self, rows: Pooled) -> float:
        return 0.0


class _NoLink(TrendTrees):
    def link_for(self, y: np.ndarray) -> Link:
        return Link(np.empty(0))


class _NoDrift(TrendTrees):
    def linear_for(self, rows: Pooled, half_life: float, cycle: float) -> Linear:
        linear = super().linear_for(rows, half_life, cycle)
        return replace(linear, forecast=np.array([linear.levels[-1], 0 * linear.levels[-1]]))


class PlainMean(Blend):
    name = "blend-mean"
    label = "Blend, plain mean"
    group = "blend-ablations"
    order = 80
    settings_from = "blend"

    def weights_from(self, trials: Sequence[Trial]) -> np.ndarray:
        return super().weights_from([])


class TreesAlone(_Some):
    name = "blend-trees"
    label = "Blend, trees alone"
    group = "blend-ablations"
    order = 81
    settings_from = "blend"
    networks_kept = False


class NetworksAlone(_Some):
    name = "blend-networks"
    label = "Blend, networks alone"
    group = "blend-ablations"
    order = 82
    settings_from = "blend"
    networks_kept = True


class NoCycle(Blend):
    name = "blend-no-cycle"
    label = "Blend, no cycle"
    group = "blend-ablations"
    order = 83
    settings_from = "blend"
    trend_trees = _NoCycle


class NoLink(Blend):
    name = "blend-no-log"
    label = "Blend, no logarithm"
    group = "blend-ablations"
    order = 84
    settings_from = "blend"
    trend_trees = _NoLink


class NoDrift(Blend):
    name = "blend-last-level"
    label = "Blend, last level"
    group = "blend-ablations"
    order = 85
    settings_from = "blend"
    trend_trees = _NoDrift
