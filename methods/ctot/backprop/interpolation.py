"""λ_itp L_itp of (groups, gaps, batch, latent) states.

A call returns the loss and its gradient by the states, and adds to the decoder's gradient.
"""

import numpy as np
import torch
from torch.nn import functional

from tdgbench.nn import absolute_loss

from ..interpolation import Interpolation
from .layers import Layer, as_rows, transposed


class ThroughLinearHeads:
    """The decoder and the mix of two heads make one linear map of h, so no point need be decoded."""

    def __init__(self, term: Interpolation, decoder: Layer) -> None:
        self.term, self.decoder = term, decoder
        [head], (earlier, later) = term.backbone.heads.layers, term.neighbours
        weight, bias = (part[earlier].lerp(part[later], term.position).mT for part in (head.weight, head.bias))
        if term.label_scale is not None:  # the output becomes the prediction less the decoded label
            weight = functional.pad(weight, (0, 1), value=-1 / term.label_scale)
        self.heads, self.bias = weight.flatten(0, 1).numpy(force=True), bias.numpy(force=True)
        spanned = term.spanned.numpy(force=True)[..., None, None]
        self.shares = (term.weight * len(spanned) * spanned / spanned.sum()).astype(self.heads.dtype)
        self.classes = np.eye(len(spanned), dtype=self.heads.dtype)[:, None, :, None]

    def __call__(self, h: np.ndarray) -> tuple[float, np.ndarray]:
        groups, gaps, batch, latent = h.shape
        maps = (self.heads @ transposed(self.decoder.weight)).reshape(groups, gaps, -1, latent + 1)
        outputs = maps[..., :-1] @ transposed(h) + (maps[..., -1:] + self.bias)  # (groups, gaps, outputs, batch)
        losses, slopes = self.label_loss(outputs)
        shares = self.shares / batch
        delta = slopes * shares
        by_maps = np.concatenate([delta @ h, delta.sum(axis=3, keepdims=True)], axis=3)
        self.decoder.gradient += transposed(as_rows(by_maps)) @ self.heads
        return (losses * shares).sum(), transposed(delta) @ maps[..., :-1]

    def label_loss(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's loss, and its derivative by the outputs."""
        if self.term.label_scale is None:
            outputs = outputs - outputs.max(axis=2, keepdims=True)
            logs = outputs - np.log(np.exp(outputs).sum(axis=2, keepdims=True))
            return -logs * self.classes, np.exp(logs) - self.classes
        if self.term.label_loss is absolute_loss:
            return np.abs(outputs), np.sign(outputs)
        return outputs**2, 2 * outputs


class ThroughAnyHeads:
    """By autograd, for heads with hidden layers."""

    def __init__(self, term: Interpolation, decoder: Layer) -> None:
        self.term, self.decoder = term, decoder

    def __call__(self, h: np.ndarray) -> tuple[float, np.ndarray]:
        states, weight = (torch.from_numpy(array).requires_grad_() for array in (h, self.decoder.weight))
        points = states @ weight[:, None, :-1] + weight[:, None, -1:]
        loss = self.term.weight * self.term.loss(points.to(self.term.present.device))
        by_states, by_weight = torch.autograd.grad(loss, (states, weight))
        self.decoder.gradient += by_weight.numpy()
        return loss.item(), by_states.numpy()
