"""Batch normalisation and dropout, as a backbone asks for them, and a way to switch both off for a while."""

import contextlib
from collections.abc import Iterator

from torch import Tensor, nn

from tdgbench.core.data import Backbone


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Evaluation mode inside the block: no dropout, and stored statistics. Gradients still flow."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


class OneRowSafe(nn.Module):
    """`module`, which takes a batch of one row in evaluation mode, since one row has no batch statistics."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, x: Tensor) -> Tensor:
        with evaluating(self.module) if len(x) == 1 else contextlib.nullcontext():
            return self.module(x)


def normalisation(backbone: Backbone, units: int, *, images: bool = False) -> list[nn.Module]:
    """The backbone's batch normalisation of `units` units or channels: one layer or none."""
    return [OneRowSafe((nn.BatchNorm2d if images else nn.BatchNorm1d)(units))] if backbone.batch_norm else []


def dropout(backbone: Backbone) -> list[nn.Module]:
    """The backbone's dropout: one layer or none."""
    return [nn.Dropout(backbone.dropout)] if backbone.dropout else []
