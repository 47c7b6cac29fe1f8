import numpy as np
import pytest
import torch

from tdgbench.methods.offline import Offline
from tdgbench.methods.sde_edg import STEP, ClassPaths, SdeEdg, at_clocks, interpolation_loss, logits, path_loss
from tests.toys import MANY_CLASSES, TWO_CLASSES, embedded_topics, error, fitted, rotating_blobs


def test_constant_fields_give_brownian_motion_with_drift():
    torch.manual_seed(0)
    paths = ClassPaths(classes=2, features=1, width=3).requires_grad_(False)
    for weight in paths.parameters():
        weight.zero_()
    paths.start += torch.tensor([[1.0], [-1.0]])
    paths.of_state.layers[-1].bias[:, 0, 0] = torch.tensor([1.5, 0, 0, 0.25])  # two drifts, then two diffusions
    paths.of_clock.layers[-1].bias[:, 0, 0] = torch.tensor([0.5, -1, 0, 0.25])
    states = paths(20, 4000)[..., 0]
    means = at_clocks(states.mean(dim=2), torch.tensor([-1, 0.33, 1, 7]))
    np.testing.assert_allclose(means, [[1, -1], [1.66, -1.33], [3, -2], [3, -2]], atol=0.02)
    assert states[round(1 / STEP)].std(dim=1).tolist() == pytest.approx([0.05, np.hypot(0.05, 0.5)], rel=0.05)


def test_logits_by_distance_give_the_probabilities_of_the_squared_distances():
    z, prototypes = torch.tensor([[1.0, 2.0]]), torch.tensor([[0.0, 2.0], [2.0, 3.0]])
    assert logits(z, prototypes, "product").tolist() == [[4, 8]]
    assert torch.allclose(logits(z, prototypes, "distance").softmax(dim=1), torch.tensor([-1.0, -2.0]).softmax(dim=0))


def test_a_particle_is_drawn_to_its_nearest_classmate_and_an_absent_class_to_none():
    particles = torch.tensor([[0.0, 9.0], [0.0, 0.0]]).view(1, 2, 2, 1).requires_grad_()
    z = torch.tensor([2.0, 5.0, 0.5]).view(1, 3, 1).requires_grad_()
    loss = path_loss(particles, z, torch.tensor([[0, 0, 2]]))
    loss.backward()
    assert loss.item() == (2**2 + 4**2) / 2
    assert (particles.grad.ravel().tolist(), z.grad.ravel().tolist()) == ([-2, 4, 0, 0], [2, -4, 0])


def test_interpolation_scores_the_way_to_the_nearest_classmate_of_the_next_source():
    z, y = torch.tensor([[1.0, 7, 7], [5, 9, 1]])[..., None], torch.tensor([[0, 1, 1], [0, 0, 2]])
    prototypes = torch.tensor([[[1.0], [0.0], [0.0]]])
    # The one pair is 1 and 5, so the logits are 2, 0 and 0.
    assert interpolation_loss(z, y, prototypes, 0.25, "product").item() == pytest.approx(np.log(1 + 2 * np.exp(-2)))


@pytest.mark.slow
def test_it_follows_two_classes_that_circle_the_origin():
    *sources, target = rotating_blobs(range(8))
    assert error(fitted(SdeEdg, sources, TWO_CLASSES, steps=150), target) < 0.05
    assert error(fitted(Offline, sources, TWO_CLASSES, steps=150), target) > 0.5


def test_the_clock_spans_the_newest_sources_of_a_long_history():
    model = fitted(SdeEdg, rotating_blobs(range(0, 500, 10), rows=2), TWO_CLASSES, steps=1)
    assert [model._clock(model.position(time)) for time in (90, 100, 500)] == pytest.approx([0, 1 / 41, 1])


@pytest.mark.slow
def test_it_learns_many_classes_of_wide_inputs_that_come_and_go():
    *sources, target = embedded_topics()
    assert error(fitted(SdeEdg, sources, MANY_CLASSES, steps=60), target) < 0.1
