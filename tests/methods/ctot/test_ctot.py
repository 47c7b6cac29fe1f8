import dataclasses

import numpy as np
import pytest
import torch

from tdgbench import Domain, Task, TdgError
from tdgbench.core.curves import recording
from tdgbench.core.stages import Stages
from tdgbench.methods.ctot import CtNearest, CtotNoInterp, CtotOde, CtotSde, CtRandom, RnnOt
from tdgbench.methods.ctot.config import PretrainingConfig
from tdgbench.methods.ctot.dynamics import LatentDynamics, Trajectories
from tdgbench.methods.ctot.interpolation import Interpolation
from tdgbench.methods.ctot.pretraining import MultiHead, pretrain
from tdgbench.nn import Rows
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs

QUICK = {"pretrain_steps": 100, "steps": 150, "latent": 8, "learning_rate": 0.02, "virtual_points": 200}
TOKEN = {"pretrain_steps": 5, "steps": 3, "latent": 4}


def at(model, **settings):
    model.config = dataclasses.replace(model.config, **settings)
    return model


@pytest.mark.slow
@pytest.mark.parametrize("method", [CtotOde, CtotSde])
def test_a_rising_target_is_extrapolated_over_uneven_gaps_in_unix_time(method):
    domains = rising_line(times=[0, 1, 1.5, 3, 4, 6], rate=0.4)
    *sources, target = [Domain(domain.x, domain.y - 1, 1.7e9 + 86_400 * domain.time) for domain in domains]
    model = fitted(method, sources, ONE_VALUE, **QUICK, ridge=10.0)
    assert error(model, target) < 0.4
    assert error(at(model, read_out="reconstruction"), target) > 0.6  # standing still is 0.8 behind


@pytest.mark.slow
@pytest.mark.parametrize("method", [CtotSde, RnnOt])
def test_classes_that_drift_past_the_last_boundary_are_followed(method):
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    domains = [Domain(rng.normal(0, 0.05, (80, 2)) + np.outer(y + 0.7 * t - 2, [1, 0]), y, t) for t in range(6)]
    model = fitted(method, domains[:-1], TWO_CLASSES, **QUICK | {"steps": 400})
    assert error(model, domains[-1]) < 0.1
    assert error(at(model, read_out="reconstruction"), domains[-1]) > 0.3


@pytest.mark.slow
def test_an_edit_to_the_loss_changes_the_score(monkeypatch):
    *sources, target = rising_line(range(5))
    settings = QUICK | {"steps": 60, "ridge": 10.0}
    as_written = error(fitted(CtotOde, sources, ONE_VALUE, **settings), target)

    mean_square = Trajectories.mean_square
    monkeypatch.setattr(Trajectories, "mean_square", lambda self, errors: mean_square(self, errors - 6))
    edited = error(fitted(CtotOde, sources, ONE_VALUE, **settings), target)
    assert as_written < 0.6
    assert edited > 2 * as_written


@pytest.mark.parametrize(("owner", "term"), [(LatentDynamics, "kl"), (Interpolation, "loss")])
def test_an_edit_to_either_other_term_changes_the_predictions(owner, term, monkeypatch):
    sources = rising_line(range(3))
    as_written = fitted(CtotSde, sources, ONE_VALUE, **TOKEN).predict(sources[0].x, 3.0)
    original = getattr(owner, term)
    monkeypatch.setattr(owner, term, lambda *arguments: -100 * original(*arguments))
    edited = fitted(CtotSde, sources, ONE_VALUE, **TOKEN).predict(sources[0].x, 3.0)
    assert not np.allclose(edited, as_written, atol=1e-4)


def test_the_logged_terms_add_up_to_the_logged_loss_and_logging_changes_nothing():
    sources = rising_line(range(3))
    settings = TOKEN | {"kl_weight": 0.5, "interp_weight": 2.0}
    curves = {}
    with recording(curves):
        logged = fitted(CtotSde, sources, ONE_VALUE, **settings)
    assert len(curves["pretraining loss"]) == 5
    terms = np.array([curves["L_rec"], curves["KL"], curves["L_itp"]])
    assert curves["dynamics loss"] == pytest.approx([1, 0.5, 2] @ terms, rel=1e-5)
    plain = fitted(CtotSde, sources, ONE_VALUE, **settings)
    assert np.array_equal(logged.predict(sources[0].x, 3.0), plain.predict(sources[0].x, 3.0))


def test_heads_that_learn_a_larger_label_still_predict_in_the_labels_units():
    sources = rising_line(range(3), rate=0)
    settings = QUICK | {"steps": 1, "pretrain_rate": 0.05, "head_scale": 5.0, "label_scale": 5.0, "standardise": False}
    model = fitted(CtotOde, sources, ONE_VALUE, **settings, read_out="last-head")
    assert error(model, sources[-1]) < 0.1
    assert model.network.backbone.scale == 1
    assert model.interpolation(Trajectories(None, None, torch.ones(1, 3, dtype=torch.bool))).label_scale == 1


def test_an_overflow_is_a_clear_error():
    with pytest.raises(TdgError, match="try a lower learning rate"):
        fitted(CtotSde, rising_line(range(3)), ONE_VALUE, **TOKEN, learning_rate=1e30)


def test_a_class_missing_from_a_domain_and_a_class_with_one_row_are_predicted():
    sources = rotating_blobs(range(4), degrees=5)
    sources[1] = Domain(sources[1].x[::2], sources[1].y[::2], 1.0)
    lone = np.array([[0.0, 4.0]], np.float32)
    sources[3] = Domain(np.vstack([sources[3].x, lone]), np.append(sources[3].y, 2), 3.0)
    model = fitted(CtotSde, sources, dataclasses.replace(TWO_CLASSES, classes=(0, 1, 2)), **QUICK)
    assert model.predict(np.vstack([[[-1, -0.3], [1, 0.3]], lone]), 3.0).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_class_last_seen_before_the_window_is_never_predicted():
    sources = rotating_blobs(range(4))
    sources[0].y[:10] = 2
    model = fitted(CtotSde, sources, dataclasses.replace(TWO_CLASSES, classes=(0, 1, 2)), **TOKEN, window=2)
    assert model.predict(sources[0].x, 4.0)[:, 2].max() == 0


@pytest.mark.parametrize(("sources", "task"), [(rotating_blobs(), TWO_CLASSES), (rising_line(), ONE_VALUE)])
@pytest.mark.parametrize("count", [1, 2, 6])
def test_any_time_gives_finite_predictions(sources, task, count):
    model = fitted(CtotSde, sources[:count], task, **TOKEN)
    assert all(np.isfinite(model.predict(sources[0].x, time)).all() for time in (-5.0, 0.3, 6.0, 1e12))


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "srk"},
        {"solver": "euler", "adjoint": True},
        {"entropy": 0.1},
        {"cosine_decay": False},
        {"max_norm": 0.0},
        {"spread_in_time": False},
    ],
)
def test_each_option_is_used_and_repeatable(settings):
    sources = rotating_blobs(range(3))
    plain, first, second = (
        fitted(CtotSde, sources, TWO_CLASSES, **TOKEN, **chosen, bandwidth=1.0).predict(sources[0].x, 3.0)
        for chosen in ({}, settings, settings)
    )
    assert np.array_equal(first, second)
    assert not np.allclose(first, plain, atol=1e-6)


def test_absent_steps_do_not_count_in_the_reconstruction_loss():
    trajectories = Trajectories(torch.zeros(2, 2, 1), torch.ones(2), torch.tensor([[True, False], [True, True]]))
    errors = torch.tensor([[2.0, 100.0], [1.0, 3.0]])[..., None, None]
    assert trajectories.mean_square(errors).item() == pytest.approx(4 + (1 + 9) / 2)


def test_the_interpolation_loss_mixes_the_neighbouring_heads():
    backbone = MultiHead(ONE_VALUE, domains=3)
    backbone.heads.layers[0].weight.data.zero_()
    backbone.heads.layers[0].bias.data[:, 0, 0] = torch.tensor([100.0, 0.0, 4.0])
    loss = Interpolation(1.0, 0.25, backbone, torch.ones(1, 2, dtype=torch.bool), label_scale=2.0).loss
    assert loss(torch.full((1, 1, 5, 17), 8.0)).item() == pytest.approx((0.25 * 4 - 8 / 2) ** 2)


@pytest.mark.parametrize(
    ("task", "head_decay", "shrinks"), [(ONE_VALUE, False, False), (ONE_VALUE, True, True), (TWO_CLASSES, False, True)]
)
def test_regression_heads_alone_can_be_spared_the_weight_decay(task, head_decay, shrinks):
    y = torch.zeros(4, dtype=torch.int64 if task.is_classification else torch.float32)
    network = MultiHead(task, domains=1)
    network.standardise = lambda x: None
    heads, extractor = network.heads.layers[0].weight, network.extractor.dense[0].weight
    before = heads.norm().item(), extractor.norm().item()
    config = PretrainingConfig(pretrain_steps=3, head_decay=head_decay)
    pretrain(network, [Rows(torch.ones(4, *task.input_shape), y)], config, lambda outputs, y: 0 * outputs.sum())
    assert (heads.norm().item() < before[0], extractor.norm().item() < before[1]) == (shrinks, True)


def test_ablations_change_one_part_each():
    points, others = np.array([[0.0], [1.0]]), np.array([[0.9], [5.0]])
    assert CtotSde().link(points, others).tolist() == [0, 1]
    assert CtNearest().link(points, others).tolist() == [0, 0]
    assert len({tuple(CtRandom().link(points, others)) for _ in range(200)}) == 4

    sources = rotating_blobs(range(3))
    ablated, unweighted, parent = (
        fitted(method, sources, TWO_CLASSES, **TOKEN, **settings, bandwidth=1.0).predict(sources[0].x, 3.0)
        for method, settings in [(CtotNoInterp, {}), (CtotSde, {"interp_weight": 0.0}), (CtotSde, {})]
    )
    assert np.array_equal(ablated, unweighted)
    assert not np.array_equal(ablated, parent)


@pytest.mark.parametrize(
    ("method", "settings", "new_stages"),
    [
        (CtotSde, {"bandwidth": 2.0}, 0),
        (CtotOde, {}, 1),
        (RnnOt, {}, 1),
        (CtRandom, {}, 2),
        (CtotSde, {"window": 2}, 2),
    ],
)
def test_shared_stages_are_computed_once_and_change_no_prediction(tmp_path, method, settings, new_stages):
    sources = rotating_blobs(range(3))

    def prediction(method, settings, folder):
        model = method(method.Config(**TOKEN | {"bandwidth": 1.0} | settings))
        model.stages = Stages(folder)
        model.fit(sources, TWO_CLASSES)
        return model.predict(sources[0].x, 3.0)

    prediction(CtotSde, {}, tmp_path)
    assert np.array_equal(prediction(method, settings, tmp_path), prediction(method, settings, None))
    assert len(list(tmp_path.iterdir())) == 3 + new_stages


@pytest.mark.parametrize(
    ("settings", "outputs", "steps"),
    [
        *(({}, outputs, steps) for outputs, steps in {1: 300, 2: 300, 6: 900, 24: 2400}.items()),
        ({"class_growth": 1}, 6, 300),
        ({"steps": 5000}, 10, 9000),
        ({"steps": 12_000}, 10, 12_000),
    ],
)
def test_the_dynamics_train_longer_for_more_classes(settings, outputs, steps, monkeypatch):
    taken = []
    monkeypatch.setattr("tdgbench.methods.ctot.method.minimise", lambda _, __, steps, *a, **k: taken.append(steps))
    x = np.random.default_rng(0).normal(size=(48, 2)).astype(np.float32)
    y = np.arange(48) % outputs if outputs > 1 else x[:, 0]
    task = Task("classification", (2,), tuple(range(outputs))) if outputs > 1 else Task("regression", (2,))
    CtotSde(CtotSde.Config(pretrain_steps=1, **settings), 0).fit([Domain(x, y, time) for time in range(3)], task)
    assert taken == [steps]
