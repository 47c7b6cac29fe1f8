"""The loss of the dynamics on one batch, forwards and then backwards. `by_x` is the loss's gradient by x."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tdgbench.nn import Adam, descend

from ..dynamics import MAX_NORM, LatentDynamics, Trajectories
from ..interpolation import Interpolation
from ..solvers import FastSolver
from .euler import Euler
from .gru import Reader
from .interpolation import ThroughAnyHeads, ThroughLinearHeads
from .layers import Layer, as_rows, joined, layers_of


class Backprop:
    """Trains a copy of the weights on the CPU, whatever their device, and copies them back."""

    def __init__(self, dynamics: LatentDynamics, trajectories: Trajectories, term: Interpolation | None) -> None:
        self.config, domains = dynamics.config, len(dynamics.times)
        self.batch = batch = trajectories.group_batch(self.config.batch_size)
        self.prior, [entry] = Layer(dynamics.prior), layers_of(dynamics.reader.entry)
        recurrence, self.posterior, self.decoder = (
            Layer(module.weight, module.bias)
            for module in (dynamics.reader.recurrence, dynamics.posterior, dynamics.decoder)
        )
        fields = [layers_of(field) for field in dynamics.fields]
        self.layers = [self.prior, entry, recurrence, self.posterior, self.decoder, *(x for f in fields for x in f)]
        self.weights = joined(self.layers)

        points = trajectories.points.numpy(force=True)
        self.points = np.ones((*points.shape[:2], points.shape[2] + 2), points.dtype)
        self.points[..., :-2], self.points[..., -1] = points, dynamics.times
        self.picks = trajectories.picks(self.config.batch_size)
        self.shares = trajectories.shares().numpy(force=True)[..., None, None] / (batch * points.shape[2])
        self.reader = Reader(entry, recurrence, trajectories.present.numpy(force=True), batch)
        self.summary = self.posterior.room_for_inputs(batch)

        solver = dynamics.solver([*dynamics.times, *(term.times(dynamics.times) if term else [])])
        assert isinstance(solver, FastSolver)
        self.euler = Euler(fields, solver.grid.numpy(force=True), batch)
        self.dt, self.bridge = solver.dt.numpy(force=True), solver.bridge.numpy(force=True)
        self.passed = solver.share[domains:].numpy(force=True)
        self.at_sources, self.inside = _index(solver.step[:domains] + 1), _index(solver.inside - domains)
        self.before, self.after = _index(solver.step[domains:]), _index(solver.step[domains:] + 1)
        self.bridged = _index(solver.step[solver.inside])
        through = ThroughLinearHeads if term and len(term.backbone.heads.layers) == 1 else ThroughAnyHeads
        self.interpolation = term and through(term, self.decoder)

    def minimise(self, steps: int, learning_rate: float) -> None:
        gradient = self.weights.grad.numpy()  # type: ignore[union-attr]

        def clipped() -> float:
            loss = self.loss_and_gradient()
            if (norm := np.sqrt(gradient @ gradient) + 1e-6) > MAX_NORM:
                np.multiply(gradient, MAX_NORM / norm, out=gradient)
            return loss

        with np.errstate(all="ignore"):  # as in torch, an overflow shows in the loss alone
            descend(clipped, Adam([self.weights], learning_rate, self.config.weight_decay), steps)
        for layer in self.layers:
            layer.store()

    def loss_and_gradient(self) -> float:
        euler, latent = self.euler, self.config.latent
        points = self.points.reshape(-1, self.points.shape[2]).take(next(self.picks), axis=0)
        self.summary[..., :-1] = self.reader.forward(points)
        posterior = self.summary @ self.posterior.weight
        mean, log_variance = posterior[..., :latent], posterior[..., latent:]
        spread = self.normal(*mean.shape) * np.exp(log_variance / 2)
        increments = [self.dt.ravel()]
        if len(euler.fields) == 2:
            increments.append(self.normal(len(self.dt), *mean.shape) * np.sqrt(self.dt))
        euler.forward(mean + spread, increments)

        by_states = np.zeros_like(euler.states)
        loss, by_states[:, self.at_sources] = self.reconstruction(points[..., :-2])
        by_values: list[np.ndarray | None] = [None] * len(euler.fields)
        if self.interpolation:
            loss += self.between_sources(by_states, by_values)
        by_h0 = euler.backward(by_states, by_values)

        kl, by_mean, by_log_variance = self.kl(mean, log_variance)
        by_posterior = np.concatenate([by_mean + by_h0, by_log_variance + by_h0 * spread / 2], axis=2)
        self.posterior.learn(self.summary, by_posterior)
        self.reader.backward(by_posterior @ self.posterior.way_back())
        return float(loss + kl)

    def reconstruction(self, points: np.ndarray) -> tuple[Any, np.ndarray]:
        """L_rec, and its gradient by the states at the sources."""
        h = self.euler.inputs[:, self.at_sources, :, :-1]
        errors = (as_rows(h) @ self.decoder.weight).reshape(points.shape)
        errors -= points
        self.decoder.learn(h * (2 * self.shares), errors)
        by_h = (as_rows(errors) @ self.decoder.way_back()).reshape(*h.shape[:3], -1)
        by_h *= 2 * self.shares
        flat = errors.reshape(*errors.shape[:2], 1, -1)
        return (flat @ flat.swapaxes(2, 3) * self.shares).sum(), by_h

    def between_sources(self, by_states: np.ndarray, by_values: list[np.ndarray | None]) -> float:
        """λ_itp L_itp. Its gradients are added to those given."""
        assert self.interpolation
        states, share = self.euler.states, self.passed
        h = (1 - share) * states[:, self.before] + share * states[:, self.after]
        if noisy := len(by_values) == 2 and len(self.bridge):
            bridge = (self.normal(len(self.bridge), *states[:, 0].shape) * self.bridge[..., None]).swapaxes(0, 1)
            h[:, self.inside] += self.euler.fields[1].values[:, self.bridged] * bridge
        loss, by_h = self.interpolation(h)
        by_states[:, self.before] += (1 - share) * by_h
        by_states[:, self.after] += share * by_h
        if noisy:
            by_values[1] = by_diffusion = np.zeros_like(self.euler.fields[1].values)
            by_diffusion[:, self.bridged] = by_h[:, self.inside] * bridge
        return loss

    def kl(self, mean: np.ndarray, log_variance: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        """λ_kl KL, and its gradients by the posterior's mean and log variance."""
        latent, weight, prior = self.config.latent, self.config.kl_weight / self.batch, self.prior
        offset, log_ratio = mean - prior.weight[..., :latent], log_variance - prior.weight[..., latent:]
        pull, excess = offset * np.exp(-prior.weight[..., latent:]), np.exp(log_ratio) - 1
        terms = excess + offset * pull
        prior.gradient[:, 0, :latent] = -weight * pull.sum(axis=1)
        prior.gradient[:, 0, latent:] = -weight / 2 * terms.sum(axis=1)
        return weight / 2 * (terms - log_ratio).sum(), weight * pull, weight / 2 * excess

    def normal(self, *shape: int) -> np.ndarray:
        return torch.randn(shape, dtype=self.weights.dtype).numpy()


def _index(places: Tensor) -> slice | np.ndarray:
    """Neighbouring places as a slice, which needs no copy."""
    if len(places) and (places.diff() == 1).all():
        return slice(int(places[0]), int(places[-1]) + 1)
    return places.numpy(force=True)
