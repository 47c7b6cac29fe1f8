"""LastDomain: one network trained on the newest source alone, for as many updates as Offline takes.

A baseline of Nasery et al., "Training for the Future", NeurIPS 2021.
"""

from collections.abc import Sequence

from tdgbench.nn import NetworkMethod, Rows, TrainingConfig, train_supervised


class LastDomain(NetworkMethod):
    name = "last-domain"
    label = "LastDomain"
    group = "baselines"
    order = 11
    citation = "Nasery et al., NeurIPS 2021"
    Config = TrainingConfig

    def train(self, sources: Sequence[Rows]) -> None:
        train_supervised(self.network, sources[-1], self.config)
