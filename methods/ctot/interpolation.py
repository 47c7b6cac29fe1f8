"""L_itp: a point decoded between two sources should suit the mix of those sources' heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from tdgbench.nn import Loss, task_loss

from .pretraining import MultiHead

IGNORED = -100  # the label that torch's cross-entropy passes over


@dataclass(frozen=True, eq=False)
class Interpolation:
    weight: float  # λ_itp
    position: float  # ε
    backbone: MultiHead
    present: Tensor  # (groups, domains)
    label_scale: float | None  # the label's size in a point over its size at the heads; None for classes
    label_loss: Loss = task_loss

    def times(self, sources: Sequence[float]) -> list[float]:
        return [earlier + self.position * (later - earlier) for earlier, later in pairwise(sources)]

    def loss(self, points: Tensor) -> Tensor:
        """Of (groups, gaps, batch, size) points: their mean, times the number of groups as in the other terms.

        The label is the group's class or, given a `label_scale`, the point's last entry.
        """
        groups, z = len(points), points.transpose(0, 1).flatten(1, 2)  # (gaps, groups * batch, size)
        if self.label_scale is None:
            classes = torch.arange(groups, device=z.device).where(self.spanned.T, IGNORED)
            y = classes.repeat_interleave(points.shape[2], dim=1)
        else:
            z, y = z[..., :-1], z[..., -1] / self.label_scale
        earlier, later = (self.backbone.apply_heads(z, heads) for heads in self.neighbours)
        return groups * self.label_loss(earlier.lerp(later, self.position), y)

    @property
    def spanned(self) -> Tensor:
        """(groups, gaps): a gap counts for a group that is present at both its ends."""
        return self.present[:, :-1] & self.present[:, 1:]

    @property
    def neighbours(self) -> tuple[slice, slice]:
        """The heads before and after each gap."""
        domains = self.present.shape[1]
        return slice(-domains, -1), slice(1 - domains, None)
