import numpy as np
import pytest
import torch

from tdgbench.methods import cida
from tdgbench.methods.cida import CIDA, Discriminator
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs


@pytest.mark.slow
def test_the_adversary_removes_time_from_the_features():
    sources = rotating_blobs(degrees=0)
    for domain in sources:
        domain.x[:, 1] += domain.time / 2  # says nothing about the label

    def variance_due_to_time(weight):
        model = fitted(CIDA, sources, TWO_CLASSES, steps=300, adversary_weight=weight)
        assert error(model, sources[-1]) < 0.05
        with torch.no_grad():
            inputs = [model.tensor(domain.x) for domain in sources]
            z = torch.stack([model.network.encoder(x, model.index(x, t)) for t, x in enumerate(inputs)])
        return z.mean(dim=1).var(dim=0).sum() / z.flatten(0, 1).var(dim=0).sum()

    assert variance_due_to_time(1.0) < 0.3 * variance_due_to_time(0.0)


def test_the_prediction_for_a_row_follows_the_time():
    sources = rising_line(times=1.7e9 + 86400 * np.arange(4), rate=0)
    for step, domain in enumerate(sources):
        domain.y[:] += step
    model = fitted(CIDA, sources, ONE_VALUE, steps=150, learning_rate=1e-2)
    first, last = (model.predict(sources[0].x, sources[index].time).mean() for index in (0, -1))
    assert last - first > 2


def test_training_keeps_every_weight_of_the_discriminator_within_its_limit(monkeypatch):
    discriminator = Discriminator(TWO_CLASSES.backbone.hidden[-1])
    monkeypatch.setattr(cida, "Discriminator", lambda features: discriminator)
    fitted(CIDA, rotating_blobs(), TWO_CLASSES, steps=3, weight_limit=0.125)
    assert max(weight.abs().max() for weight in discriminator.parameters()) == 0.125


@pytest.mark.slow
def test_the_adversary_carries_a_boundary_along_with_drifting_inputs():
    *sources, target = rotating_blobs(degrees=0, seed=1)
    for domain in (*sources, target):
        domain.x[:, 0] += 1.5 * (domain.time - 2.5)
    on, off = (error(fitted(CIDA, sources, TWO_CLASSES, 1, steps=200, adversary_weight=w), target) for w in (1.0, 0.0))
    assert on < off - 0.1
