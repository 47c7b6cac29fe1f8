import math

import numpy as np
import pytest
import torch

from tdgbench import Domain
from tdgbench.methods.dda import DDA, DomainTransformer
from tdgbench.nn import Rows
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs


@pytest.mark.slow
def test_the_head_learnt_on_stand_ins_fits_the_next_domain():
    *sources, target = rotating_blobs(times=range(7), degrees=60)
    settings = {"steps": 100, "window": 6, "batch_size": 72, "target_steps": 1}
    assert error(fitted(DDA, sources, TWO_CLASSES, inner_rate=0.3, **settings), target) < 0.1
    # One head for all domains cannot work: each class goes full circle.
    assert error(fitted(DDA, sources, TWO_CLASSES, inner_rate=0.0, **settings), target) > 0.3


def test_each_source_is_fitted_by_the_head_learnt_on_the_one_before():
    sources = rising_line(times=range(3), rate=1.0)
    model = fitted(DDA, sources, ONE_VALUE, steps=120, batch_size=72, target_steps=1, learning_rate=1e-2)
    with_first_head = error(model, Domain(sources[-1].x, sources[-1].y, time=0))
    assert error(model, sources[-1]) < 0.8 < 1 < with_first_head


def test_a_stand_in_depends_on_earlier_domains_and_not_on_later_ones():
    torch.manual_seed(0)
    transformer, z = DomainTransformer(50), torch.randn(3, 4, 50)
    transformer.norm = torch.nn.Identity()  # batch normalisation pools all domains
    changed = z.clone()
    changed[1] += 1
    before, after = transformer(z), transformer(changed)
    assert torch.equal(before[0], after[0])
    assert not torch.allclose(before[2], after[2])


def test_outliers_leave_the_gradients_finite():
    torch.manual_seed(0)
    transformer = DomainTransformer(40)
    transformer(1e6 * torch.randn(2, 64, 40))[0, 0].sum().backward()
    assert all(weight.grad.isfinite().all() for weight in transformer.parameters())


def test_the_outer_gradient_passes_through_the_inner_steps():
    sources = rotating_blobs(times=range(2), rows=6)
    model = fitted(DDA, sources, TWO_CLASSES, steps=1, inner_rate=0.5, label_weight=1.0, target_steps=2)
    batch = Rows(
        torch.tensor(np.stack([d.x for d in sources])).double(), torch.tensor(np.stack([d.y for d in sources]))
    )
    network = model.network.double()
    for weight in (network.initial_head, network.transformer.norm.weight):
        assert torch.autograd.gradcheck(lambda _: model._episode(batch)[1], weight, fast_mode=True)


@pytest.mark.parametrize("label_weight", [0.0, 0.3])
def test_the_inner_loss_mixes_labels_and_distillation(label_weight):
    model = fitted(DDA, rotating_blobs(times=range(2)), TWO_CLASSES, steps=1, label_weight=label_weight)
    teacher = torch.tensor([[2 * math.log(3), 0.0]])  # (3/4, 1/4) at temperature 2
    divergence = 0.75 * math.log(1.5) + 0.25 * math.log(0.5)
    expected = label_weight * math.log(2) + (1 - label_weight) * 2**2 * divergence / 2
    assert model._inner_loss(torch.zeros(1, 2), torch.tensor([0]), teacher).item() == pytest.approx(expected)
