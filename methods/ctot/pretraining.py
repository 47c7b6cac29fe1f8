"""Stage 1: one extractor f and one head g_s for each source, trained together and then frozen."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tdgbench import Task
from tdgbench.nn import Extractor, Loss, Rows, StackedMLP, batch_from_each, in_chunks, minimise, task_loss

from .config import PretrainingConfig

SCALING_ROWS = 2048


class MultiHead(nn.Module):
    centre: Tensor
    scale: Tensor

    def __init__(self, task: Task, domains: int) -> None:
        super().__init__()
        self.extractor = Extractor(task)
        self.heads = StackedMLP(domains, [self.extractor.width, *task.backbone.head_hidden, task.outputs])
        # Heads that start alike stay comparable, so that a mix of two neighbours' logits means something.
        for weights in self.heads.parameters():
            weights.data[1:] = weights.data[0]
        self.register_buffer("centre", torch.zeros(self.extractor.width))
        self.register_buffer("scale", torch.ones(()))

    def features(self, x: Tensor) -> Tensor:
        return (self.extractor(x) - self.centre) / self.scale  # (rows, width)

    def apply_heads(self, z: Tensor, which: slice) -> Tensor:
        """The heads `which`, each on its own block of features: (heads, rows, width) -> (heads, rows, outputs)."""
        for depth, layer in enumerate(self.heads.layers):
            z = layer.bias[which].baddbmm(z.relu() if depth else z, layer.weight[which])
        return z

    @torch.no_grad()
    def standardise(self, x: Tensor) -> None:
        """Centre the features and divide them by one number, leaving the heads' outputs as they are.

        Distances keep their proportions, and the weights of the later losses come to mean the same on every data set.
        """
        z = in_chunks(self.extractor, x)
        self.centre.copy_(z.mean(dim=0))
        self.scale.copy_((z - self.centre).square().mean().sqrt().clamp(min=1e-6))
        first = self.heads.layers[0]
        first.bias.add_(self.centre[None] @ first.weight)
        first.weight.mul_(self.scale)


def pretrain(
    network: MultiHead, sources: Sequence[Rows], config: PretrainingConfig, label_loss: Loss = task_loss
) -> None:
    """Minimise the mean over s of ℓ(g_s(f(x)), y), with an equal batch from each source."""
    is_regression = sources[0].y.is_floating_point()
    if is_regression:
        sources = [Rows(rows.x, config.head_scale * rows.y) for rows in sources]
    draws = batch_from_each(sources, max(2, config.pretrain_batch // len(sources)))

    def loss() -> Tensor:
        batch = next(draws)
        z = network.extractor(batch.x.flatten(0, 1)).unflatten(0, batch.y.shape)  # (domains, rows, width)
        return label_loss(network.heads(z), batch.y)

    head_decay = 0.0 if is_regression and not config.head_decay else config.pretrain_decay
    groups: list[dict[str, Any]] = [
        {"params": network.extractor.parameters()},
        {"params": network.heads.parameters(), "weight_decay": head_decay},
    ]
    minimise(
        loss,
        groups,
        config.pretrain_steps,
        config.pretrain_rate,
        config.pretrain_decay,
        curve="pretraining loss",
        decay=config.cosine_decay,
    )
    network.eval()
    if config.standardise:
        network.standardise(next(batch_from_each(sources, 1 + SCALING_ROWS // len(sources))).x.flatten(0, 1))
