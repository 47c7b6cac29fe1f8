"""Batch normalisation and dropout, as a backbone asks for them, and a way to switch both off for a while."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from tdgbench.core.data import Backbone

BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Evaluation mode inside the block: no dropout, and stored statistics. Gradients still flow.

    Example:
        >>> with evaluating(dropout := torch.nn.Dropout(0.9)):
        ...     dropout(torch.ones(2)).tolist()
        [1.0, 1.0]
    """
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


@torch.no_grad()
def refit_statistics(module: nn.Module, x: Tensor) -> None:
    """Set the statistics of every batch norm in `module` to those of the rows `x`, passed without dropout.

    Example:
        >>> refit_statistics(norm := torch.nn.BatchNorm1d(1), torch.tensor([[2.0], [4.0]]))
        >>> norm.running_mean.item()
        3.0
    """
    norms = [part for part in module.modules() if isinstance(part, BATCH_NORMS) and part.track_running_stats]
    if not norms or len(x) < 2:
        return
    momenta = [norm.momentum for norm in norms]
    with evaluating(module):
        for norm in norms:
            norm.train().momentum = 1.0
        module(x)
    for norm, momentum in zip(norms, momenta, strict=True):
        norm.momentum = momentum


class OneRowSafe(nn.Module):
    """`module`, which takes a batch of one row in evaluation mode, since one row has no batch statistics."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, x: Tensor) -> Tensor:
        with evaluating(self.module) if len(x) == 1 else contextlib.nullcontext():
            return self.module(x)


def normalisation(backbone: Backbone, units: int, *, images: bool = False) -> list[nn.Module]:
    """The backbone's batch normalisation of `units` units or channels: one layer or none.

    Example:
        >>> len(normalisation(tdgbench.Backbone(batch_norm=True), 8)), len(normalisation(tdgbench.Backbone(), 8))
        (1, 0)
    """
    return [OneRowSafe((nn.BatchNorm2d if images else nn.BatchNorm1d)(units))] if backbone.batch_norm else []


def dropout(backbone: Backbone) -> list[nn.Module]:
    """The backbone's dropout: one layer or none."""
    return [nn.Dropout(backbone.dropout)] if backbone.dropout else []
