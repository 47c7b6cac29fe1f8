import copy
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from tdgbench import Domain
from tdgbench.core.curves import recording
from tdgbench.methods.offline import Offline
from tdgbench.nn import Adam, NetworkMethod, TrainingConfig, minimise, mlp, pooled, train_supervised
from tests.toys import ONE_VALUE, fitted


def test_adam_takes_torchs_steps_in_each_group_and_passes_over_unused_weights():
    def groups(network):
        options = {"lr": 0.3, "betas": (0.5, 0.9), "amsgrad": True, "weight_decay": 0.0}
        return [{"params": network[0].parameters()}, {"params": network[2].weight, **options}]

    ours = mlp([2, 3, 1])
    theirs, x = copy.deepcopy(ours), torch.randn(5, 2)
    optimisers = Adam(groups(ours), 0.1, 0.01), torch.optim.Adam(groups(theirs), 0.1, weight_decay=0.01, fused=True)
    for network, optimiser in zip((ours, theirs), optimisers, strict=True):
        for step in range(6):
            optimiser.zero_grad()
            (network if step % 2 else network[0])(x).square().mean().backward()
            optimiser.step()
    assert all(map(torch.equal, ours.parameters(), theirs.parameters()))


@pytest.mark.parametrize(("decay", "losses"), [(True, [0, -1, -1.75]), (False, [0, -1, -2])])
def test_each_steps_loss_is_logged_and_the_rate_decays_unless_it_is_told_not_to(decay, losses):
    weight = torch.nn.Parameter(torch.zeros(1))
    curves = {}
    with recording(curves):
        minimise(weight.sum, [weight], 3, 1.0, curve="slope", decay=decay)  # On a plane, Adam moves by its rate.
    assert curves == {"slope": pytest.approx(losses)}


@dataclass(frozen=True)
class OwnConfig(TrainingConfig):
    loss: str = "metric"  # a plug-in's own setting, which happens to share the name


class Plain(NetworkMethod):
    Config = OwnConfig

    def train(self, sources):
        train_supervised(self.network, pooled(sources), self.config)


class FromOffline(Offline):
    Config = TrainingConfig


@pytest.mark.parametrize("method", [Plain, FromOffline])
@pytest.mark.parametrize(("metric", "centre"), [("mae", 0), ("rmse", 1)])
def test_a_plug_in_with_no_loss_setting_trains_on_the_metrics_loss(method, metric, centre):
    skewed = Domain(np.zeros((4, 2), np.float32), np.float32([0, 0, 0, 4]), 0.0)
    model = fitted(method, [skewed], ONE_VALUE.for_metric(metric), steps=100, learning_rate=0.03)
    assert model.predict(skewed.x, 1.0)[0] == pytest.approx(centre, abs=0.05)
