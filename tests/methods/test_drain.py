import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Backbone, Task
from tdgbench.methods._flat_weights import FlatMLP, split_backbone
from tdgbench.methods.drain import HORIZON, Drain, DrainNetwork
from tdgbench.nn import Predictor, mlp
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs


@given(st.lists(st.integers(1, 5), min_size=2, max_size=4))
def test_flat_weights_compute_what_the_ordinary_network_does(widths):
    torch.manual_seed(0)
    networks, x = [mlp(widths), mlp(widths)], torch.randn(2, 3, widths[0])
    weights = torch.stack([torch.cat([p.t().flatten() for p in network.parameters()]) for network in networks])
    expected = torch.stack([network(rows) for network, rows in zip(networks, x, strict=True)])
    torch.testing.assert_close(FlatMLP(widths)(weights, x), expected)
    torch.testing.assert_close(FlatMLP(widths)(weights[0], x[0]), expected[0])


@pytest.mark.parametrize(("max_weights", "widths"), [(1000, [32, 6, 5, 2]), (47, [6, 5, 2]), (46, [5, 2]), (1, [5, 2])])
def test_layers_beyond_the_weight_limit_are_shared(max_weights, widths):
    task = Task("classification", (1, 8, 8), (0, 1), Backbone((6,), channels=(2,), head_hidden=(5,)))
    shared, flat = split_backbone(task, max_weights)
    assert flat.widths == widths
    assert flat(flat.initial(), shared(torch.zeros(3, 1, 8, 8))).shape == (3, 2)
    assert flat.size + sum(p.numel() for p in shared.parameters()) == sum(
        p.numel() for p in Predictor(task).parameters()
    )


@pytest.mark.slow
@pytest.mark.parametrize("recurrence", ["minibatch", "domain"])
def test_the_skip_connection_carries_a_trend_into_the_future(recurrence):
    *sources, target = rising_line(times=range(8))
    settings = {"steps": 280, "learning_rate": 5e-3, "recurrence": recurrence}
    assert error(fitted(Drain, sources, ONE_VALUE, skip_weight=0.9, **settings), target) < 0.3
    assert error(fitted(Drain, sources, ONE_VALUE, skip_weight=0.0, **settings), target) > 0.4  # a lag of 0.5


def test_the_skip_connection_sums_the_newest_earlier_domains():
    network = fitted(Drain, rotating_blobs(), TWO_CLASSES, steps=6, skip_weight=0.5, skip_window=2).network
    torch.testing.assert_close(network.skip(4), 0.25 * (network.timeline[2] + network.timeline[3]))
    assert not network.skip(0).any()


def test_generated_weights_depend_on_the_previous_weights_and_on_the_lstm_state():
    network = fitted(Drain, rotating_blobs(), TWO_CLASSES, steps=6).network
    memory, skip = network.first_memory(), network.skip(0)
    for part in memory._fields:
        changed = memory._replace(**{part: -5 * getattr(memory, part)})
        assert not torch.equal(network.generate(changed, skip).weights, network.generate(memory, skip).weights)


def test_only_the_generator_is_trained():
    model = fitted(Drain, rotating_blobs(), TWO_CLASSES, steps=12, weight_decay=0.0)
    torch.manual_seed(model.seed)
    before = dict(model.build().named_parameters())
    moved = {name for name, weight in model.network.named_parameters() if not torch.equal(weight, before[name])}
    assert moved == set(before)
    assert {name.split(".")[0] for name in moved} == {"encoder", "lstm", "decoder"}


def test_each_time_takes_the_weights_of_its_domain():
    sources = rotating_blobs(times=[0, 1, 4])  # the mean gap is 2
    model, x = fitted(Drain, sources, TWO_CLASSES, steps=6), sources[0].x
    for time, domain in {-9: 0, 1: 1, 4: 2, 4.1: 3, 6: 3, 8: 4, 1e12: 2 + HORIZON}.items():
        expected = model.network(model.network.timeline[domain], torch.tensor(x)).softmax(dim=1)
        np.testing.assert_array_equal(model.predict(x, time), expected)
    assert not np.allclose(model.predict(x, 4), model.predict(x, 6))


@pytest.mark.parametrize(("recurrence", "states"), [("minibatch", 8), ("domain", 2)])
def test_the_state_advances_as_often_as_asked_and_carries_no_gradient(monkeypatch, recurrence, states):
    generate, seen = DrainNetwork.generate, []

    def watched(network, memory, skip):
        if torch.is_grad_enabled():
            seen.append(torch.cat(memory))
        return generate(network, memory, skip)

    monkeypatch.setattr(DrainNetwork, "generate", watched)
    fitted(Drain, rotating_blobs(times=range(2)), TWO_CLASSES, steps=8, recurrence=recurrence)
    assert not any(state.requires_grad for state in seen)
    assert len(torch.stack(seen).unique(dim=0)) == states
