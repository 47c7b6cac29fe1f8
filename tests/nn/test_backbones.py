from functools import partial

import pytest
import torch
from torch import nn

from tdgbench import Backbone, Task, TdgError
from tdgbench.nn import Convolutions, Predictor, evaluating


def images(backbone):
    return Task("classification", (1, 4, 4), (0, 1), backbone)


class NoArgument(nn.Sequential):
    def __init__(self, channels=3):
        super().__init__(nn.Conv2d(1, channels, 3))


class Applying(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def test_batch_norm_and_dropout_stand_in_the_extractor_and_not_in_the_head():
    network = Predictor(images(Backbone((6,), (2,), (5,), dropout=0.5, batch_norm=True)))
    layers = " ".join(type(layer).__name__ for layer in network.modules() if not list(layer.children()))
    assert layers == "Conv2d MaxPool2d BatchNorm2d ReLU Dropout Linear BatchNorm1d ReLU Dropout Linear ReLU Linear"


def test_a_plain_backbone_keeps_the_names_that_saved_models_use():
    names = {name.rpartition(".")[0] for name in Predictor(images(Backbone((6, 6), (2, 2)))).state_dict()}
    layers = ["convolutions.layers.0", "convolutions.layers.3", "dense.0", "dense.2"]
    assert names == {"head.0", *(f"extractor.{layer}" for layer in layers)}


@pytest.mark.parametrize(
    ("module", "width"),
    [
        (NoArgument, 12),
        (partial(NoArgument, 2), 8),
        (NoArgument(1), 4),
        (lambda shape: nn.Linear(shape[2], 5), 20),
        (lambda: nn.Sequential(nn.Flatten(), nn.LazyLinear(7)), 7),
        (Applying(lambda x: x.sum(dim=(1, 2, 3))), 1),
    ],
)
def test_a_modules_output_is_flattened_and_its_width_found(module, width):
    convolutions = Convolutions(images(module))
    assert convolutions.width == width
    assert convolutions(torch.ones(5, 1, 4, 4)).shape == (5, width)


@pytest.mark.parametrize("through_factory", [False, True])
def test_each_use_of_a_given_module_is_a_copy_with_its_weights_and_statistics(through_factory):
    given = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2))
    used = Convolutions(images((lambda: given) if through_factory else given))
    for copied, original in zip(used.state_dict().values(), given.state_dict().values(), strict=True):
        assert torch.equal(copied, original) and copied.data_ptr() != original.data_ptr()
    assert all(part.training for part in used.modules())


@pytest.mark.parametrize(
    ("backbone", "message"),
    [
        (nn.Linear, "Linear could not be made.*out_features"),
        (lambda: 3, "must make a torch.nn.Module, not int"),
        (nn.Linear(9, 2), r"fails on 3 rows of shape \(1, 4, 4\)"),
        (Applying(lambda x: (x, x)), "returned a tuple"),
        (nn.Flatten(0), r"rows on its first axis.*\(48,\)"),
        (Backbone(channels=(2, 2, 2)), "at least 8 high and wide"),
    ],
)
def test_a_wrong_backbone_is_named_with_its_fault(backbone, message):
    with pytest.raises(TdgError, match=message):
        Predictor(images(backbone))


def test_a_batch_of_one_row_trains_under_the_stored_statistics():
    backbone = Backbone((8,), batch_norm=True, module=nn.BatchNorm1d(2))
    network, x = Predictor(Task("regression", (2,), backbone=backbone)), torch.ones(1, 2)
    output = network(x)
    assert output.requires_grad and all(part.training for part in network.modules())
    with evaluating(network):
        assert torch.equal(output, network(x))
