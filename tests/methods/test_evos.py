import numpy as np
import pytest
import torch

from tdgbench import Backbone, Domain, Task, TdgError
from tdgbench.methods.evos import Discriminator, EvoS, EvoSConfig, EvoSNetwork, standardisation_loss, standardise
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs


def network_with_history(sources=6):
    torch.manual_seed(0)
    network = EvoSNetwork(TWO_CLASSES, sources, EvoSConfig())
    network.timeline.normal_()
    return network


def trained_by(loss, network):
    loss.backward()
    return {name.split(".")[0] for name, weight in network.named_parameters() if weight.grad is not None}


class OnRawInputs(EvoS):
    """With f the identity, the right statistics are known."""

    def build(self):
        network = super().build()
        network.extractor.dense = torch.nn.Identity()
        return network


@pytest.mark.slow
def test_the_stored_statistics_are_those_of_each_domain():
    rng = np.random.default_rng(0)
    inputs = [(0.3 * time + 0.7 * rng.normal(size=(200, 2))).astype(np.float32) for time in range(4)]
    sources = [Domain(x, np.arange(200) % 2, time) for time, x in enumerate(inputs)]
    task = Task("classification", (2,), (0, 1), Backbone(hidden=(2,)))
    model = fitted(OnRawInputs, sources, task, steps=320, batch_size=200, learning_rate=3e-2, forecaster_rate=5e-3)
    mean, log_deviation = model.network.timeline[:4].chunk(2, dim=1)
    np.testing.assert_allclose(mean, [x.mean(axis=0) for x in inputs], atol=0.02)
    np.testing.assert_allclose(log_deviation.exp(), [x.std(axis=0) for x in inputs], atol=0.02)


def test_the_task_trains_the_backbone_and_standardisation_trains_the_forecaster():
    x = torch.ones(4, 2)
    network = network_with_history()
    assert trained_by(network(network.extractor(x), network.statistics(5)[0]).sum(), network) == {"extractor", "head"}
    network = network_with_history()
    assert trained_by(standardisation_loss(network.extractor(x), network.statistics(5)[0]), network) == {"forecaster"}


def test_the_forecast_averages_the_active_scales_and_their_leading_blocks_must_match_the_history():
    network = network_with_history()
    history = network.timeline[:4]
    one, two, three = (attention(history) for attention in network.forecaster)
    forecast, inconsistency = network.statistics(4)
    torch.testing.assert_close(forecast, (one[0] + two[1] + three[2]) / 3)
    gaps = [(two[0] - history[3]).norm(), (three[0] - history[2]).norm(), (three[1] - history[3]).norm()]
    torch.testing.assert_close(inconsistency, gaps[0] + (gaps[1] + gaps[2]) / 2)
    torch.testing.assert_close(network.statistics(2)[0], network.forecaster[0](history[:2])[0])


@pytest.mark.parametrize(("sources", "scales"), [(2, 0), (3, 1), (4, 2), (9, 3)])
def test_no_scale_exists_that_the_sources_cannot_train(sources, scales):
    assert len(network_with_history(sources).forecaster) == scales


def test_the_discriminators_gradient_is_reversed_and_scaled():
    discriminator, z = Discriminator(3, EvoSConfig()), torch.rand(5, 3, requires_grad=True)

    def loss(features, reversal):
        torch.manual_seed(0)
        return discriminator(features, torch.zeros(2, 6), reversal)

    (gradient,) = torch.autograd.grad(loss(z, 0.5), z)
    assert loss(z - 1e-2 * gradient / gradient.norm(), 0.5) > loss(z, 0.5)
    torch.testing.assert_close(torch.autograd.grad(loss(z, 1.0), z)[0], 2 * gradient)


def test_the_adversarial_term_reaches_the_extractor():
    on, off = (fitted(EvoS, rotating_blobs(), TWO_CLASSES, steps=18, adversarial_weight=w) for w in (1.0, 0.0))
    assert not torch.equal(on.network.extractor.dense[0].weight, off.network.extractor.dense[0].weight)


def test_the_future_is_standardised_by_the_forecast():
    sources = rising_line(times=range(4))
    model = fitted(EvoS, sources, ONE_VALUE, steps=8, bounded=False)
    network, x = model.network, sources[0].x
    expected = network.head(standardise(network.extractor(torch.tensor(x)), network.statistics(4)[0]))[:, 0]
    np.testing.assert_allclose(model.predict(x, 4), expected.detach(), atol=1e-6)
    assert not np.allclose(model.predict(x, 4), model.predict(x, 3))


def test_a_forecast_that_runs_away_is_held_to_the_sources_mean_change():
    model = fitted(EvoS, rising_line(times=range(4)), ONE_VALUE, steps=8)
    timeline = model.network.timeline
    timeline[:4] = torch.tensor([0.0, 1.0, 1.0, 6.0])[:, None]
    for attention in model.network.forecaster:
        torch.nn.init.constant_(attention.output.bias, 1e6)
    model._forecast(4)
    assert timeline[4:7].unique(dim=1).flatten().tolist() == [8, 10, 12]


def test_two_sources_lend_the_newest_statistics_to_the_future():
    *sources, target = rotating_blobs(times=range(3), degrees=10)
    model = fitted(EvoS, sources, TWO_CLASSES, steps=60, learning_rate=1e-2)
    np.testing.assert_array_equal(model.predict(target.x, 2), model.predict(target.x, 1))
    assert error(model, target) < 0.05


def test_training_lowers_the_inconsistency(monkeypatch):
    statistics = EvoSNetwork.statistics

    def inconsistency():
        model = fitted(EvoS, rotating_blobs(times=range(4)), TWO_CLASSES, steps=120, forecaster_rate=2e-3)
        return statistics(model.network, 3)[1]

    trained = inconsistency()
    monkeypatch.setattr(EvoSNetwork, "statistics", lambda network, domain: (statistics(network, domain)[0], 0))
    assert trained < inconsistency() / 3


def test_forecast_statistics_follow_drifting_inputs_where_the_newest_ones_lag():
    *sources, target = rotating_blobs(times=range(7), degrees=0)
    for domain in (*sources, target):
        domain.x[:, 0] += 1.2 * (domain.time - 3)
    settings = {"learning_rate": 3e-3, "forecaster_rate": 2e-3, "history": 2, "adversarial_weight": 0.1}
    model = fitted(EvoS, sources, TWO_CLASSES, steps=240, **settings)
    lagging = error(model, Domain(target.x, target.y, sources[-1].time))
    assert lagging > 0.3 and error(model, target) < lagging / 3


@pytest.mark.slow
def test_statistics_that_run_away_during_training_are_cut_and_then_pulled_back(monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(128) % 8
    centres = 10 * rng.normal(size=(8, 16))
    *sources, target = (Domain((centres[y] + 7 * rng.normal(size=(128, 16))).astype("f4"), y, t) for t in range(31))
    task = Task("classification", (16,), tuple(range(8)), Backbone(hidden=(128,)))

    def fit(**settings):
        model = fitted(EvoS, sources, task, steps=300, growth=1, forecaster_rate=3e-4, **settings)
        return error(model, target), model.network.timeline[29].chunk(2)[1].exp().max()

    wrong, deviation = fit()
    assert wrong < 0.05 and deviation < 30
    with pytest.raises(TdgError, match="became nan"):
        fit(bounded=False)
    monkeypatch.setattr("tdgbench.methods.evos.overshoot", lambda z, statistics: 0)
    assert fit()[1] > 100
