"""L_itp: a point decoded between two sources should suit the mix of those sources' heads."""

from collections.abc import Callable

import torch
from torch import Tensor

from tdgbench.nn import Loss, task_loss

from .pretraining import MultiHead

IGNORED = -100  # the label that torch's cross-entropy passes over


def interpolation_loss(
    backbone: MultiHead, present: Tensor, position: float, label_scale: float | None, label_loss: Loss = task_loss
) -> Callable[[Tensor], Tensor]:
    """The loss of (groups, gaps, batch, size) points: their mean, times the number of groups as in the other terms.

    The label is the group's class or, given a `label_scale`, the point's last entry. A gap counts for a group that is
    `present` at both its ends.
    """
    groups, domains = present.shape
    earlier, later = slice(-domains, -1), slice(1 - domains, None)
    spanned = (present[:, :-1] & present[:, 1:]).T  # (gaps, groups)
    classes = torch.arange(groups, device=present.device).where(spanned, IGNORED)

    def loss(points: Tensor) -> Tensor:
        if not spanned.any():
            return points.new_zeros(())
        z = points.transpose(0, 1).flatten(1, 2)  # (gaps, groups * batch, size)
        if label_scale is None:
            y = classes.repeat_interleave(points.shape[2], dim=1)
        else:
            z, y = z[..., :-1], z[..., -1] / label_scale
        outputs = backbone.apply_heads(z, earlier).lerp(backbone.apply_heads(z, later), position)
        return groups * label_loss(outputs, y)

    return loss
