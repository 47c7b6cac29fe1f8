"""Offline: one network trained on the pooled rows of all sources. Time is ignored.

A baseline of Nasery et al., "Training for the Future", NeurIPS 2021.
"""

from collections.abc import Sequence

from tdgbench.nn import NetworkMethod, Rows, TrainingConfig, pooled, train_supervised


class Offline(NetworkMethod):
    name = "offline"
    label = "Offline"
    group = "baselines"
    order = 10
    citation = "Nasery et al., NeurIPS 2021"
    Config = TrainingConfig

    def train(self, sources: Sequence[Rows]) -> None:
        train_supervised(self.network, pooled(sources), self.config)
