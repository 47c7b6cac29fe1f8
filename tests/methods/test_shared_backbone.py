"""What every neural method owes to the backbone's options."""

import dataclasses

import numpy as np
import pytest
import torch
from torch import nn

from tdgbench import Backbone, Task
from tdgbench.catalog.registry import Registry
from tdgbench.core.stages import Stages
from tdgbench.methods._flat_weights import split_backbone
from tests.toys import TWO_CLASSES, rotating_blobs

ROWS = Registry().select_methods("tabm,baselines,rivals,ctot,ours")
NEURAL = [entry for entry in ROWS if entry.input_encoding == "numbers"]
SOURCES = rotating_blobs(range(3), rows=12)
each_method = pytest.mark.parametrize("entry", NEURAL, ids=lambda entry: entry.name)


class Watched(nn.Linear):
    """Notes each pass whose mode suits training, though no gradient is taken."""

    def __init__(self, shape):
        super().__init__(shape[0], 3)
        self.register_buffer("needless_noise", torch.tensor(0))

    def forward(self, x):
        self.needless_noise += self.training and not (torch.is_grad_enabled() and self.weight.requires_grad)
        return super().forward(x)


def token(entry, **settings):
    lengths = [s.name for s in entry.settings if s.name.endswith("steps") and s.default > 10]
    wanted = {"max_weights": 30, "bandwidth": 1.0, "latent": 4, "sample_rows": 12, "virtual_points": 2} | settings
    return entry.create(
        dict.fromkeys(lengths, 2) | {s.name: wanted[s.name] for s in entry.settings if s.name in wanted}
    )


def task_with(**options):
    return dataclasses.replace(TWO_CLASSES, backbone=Backbone((6, 6), **options))


def prediction(model, task=None, sources=SOURCES):
    if task:
        model.fit(sources, task)
    return model.predict(SOURCES[0].x, 3.0)


@pytest.mark.slow
@each_method
def test_dropout_and_batch_norm_each_change_what_is_learned(entry):
    plain = prediction(token(entry), task_with())
    for option in ({"dropout": 0.5}, {"batch_norm": True})[
        : 1 if entry.name == "tabm" else 2
    ]:  # TabM's layers have none
        assert not np.array_equal(prediction(token(entry), task_with(**option)), plain)


@each_method
def test_a_module_is_trained_and_the_model_repeats_when_cached_or_loaded(entry, tmp_path):
    given = Watched((2,))
    task = task_with(module=given, dropout=0.5, batch_norm=True)
    model, cached, loaded = (token(entry) for _ in range(3))
    model.stages, cached.stages = Stages(tmp_path), Stages(tmp_path)
    expected = prediction(model, task)
    copies = [part for part in model.network.modules() if isinstance(part, Watched)]
    assert copies and not any(torch.equal(part.weight, given.weight) or part.needless_noise for part in copies)

    loaded.import_state(model.export_state(), task)
    assert np.array_equal(prediction(loaded), expected)
    if list(tmp_path.iterdir()):
        assert np.array_equal(prediction(cached, task), expected)


@each_method
def test_images_with_a_one_row_source_train_under_batch_norm(entry):
    task = Task("classification", (2, 2, 2), (0, 1), Backbone((6,), (2,), dropout=0.2, batch_norm=True))
    sources = [dataclasses.replace(d, x=np.tile(d.x[:, :, None, None], (2, 2))) for d in SOURCES]
    sources[-1] = sources[-1].subset(np.arange(1))
    model = token(entry)
    model.fit(sources, task)
    assert model.predict(sources[0].x[:1], 3.0) == pytest.approx(model.predict(sources[0].x, 3.0)[:1], abs=1e-4)


def test_generated_layers_take_dropout_in_training_alone():
    _, generated = split_backbone(task_with(dropout=0.5), max_weights=1000)
    weights, x = generated.initial(), torch.ones(20, 2)
    assert not torch.equal(generated(weights, x), generated(weights, x))
    assert torch.equal(generated.eval()(weights, x), generated(weights, x))
