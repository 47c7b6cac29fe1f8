import numpy as np
import pytest
import torch
from torch.distributions import Categorical, Normal, kl_divergence

from tdgbench import Domain
from tdgbench.methods import lssae
from tdgbench.methods.lssae import LSSAE, Autoencoder, LSSAEConfig, categorical_kl, gaussian_kl
from tdgbench.nn import Rows
from tests.toys import TWO_CLASSES, error, fitted, rotating_blobs


def test_the_divergences_agree_with_torch():
    q, p = torch.randn(2, 5, 6, generator=torch.Generator().manual_seed(0))
    normals = [Normal(side[:, :3], (side[:, 3:] / 2).exp()) for side in (q, p)]
    torch.testing.assert_close(gaussian_kl(q, p), kl_divergence(*normals).sum(dim=1).mean())
    torch.testing.assert_close(categorical_kl(q, p), kl_divergence(Categorical(logits=q), Categorical(logits=p)).mean())


def test_each_divergence_and_the_roughness_add_to_the_loss(monkeypatch):
    torch.manual_seed(0)
    network = Autoencoder(TWO_CLASSES, 4)
    batch = Rows(torch.randn(3, 8, 2), torch.randint(2, (3, 8)))

    def loss(smoothness_weight=0.0):
        torch.manual_seed(0)
        return network.loss(batch, LSSAEConfig(class_weight=1.0, smoothness_weight=smoothness_weight)).item()

    losses = [loss(smoothness_weight=20.0), loss()]
    for name, off in [("STATIC_KL_WEIGHT", 0), ("COVARIATE_KL_WEIGHT", 0), ("categorical_kl", lambda *_: 0)]:
        monkeypatch.setattr(lssae, name, off)
        losses.append(loss())
    assert (np.diff(losses) < -1e-4).all()


@pytest.mark.slow
def test_the_label_prior_follows_class_shares_and_shifts_all_rows_alike():
    x = np.random.default_rng(0).normal(size=(100, 2)).astype(np.float32)
    sources = [Domain(x, (np.arange(100) < count).astype(int), t) for t, count in enumerate([10, 30, 70, 90])]
    settings = {"learning_rate": 0.02, "drift_factor": 0.5, "class_weight": 200, "smoothness_weight": 1}
    model = fitted(LSSAE, sources, TWO_CLASSES, steps=200, weight_decay=0.0, **settings)
    first, future = (model.predict(x, time) for time in (0, 4))
    shift = np.diff(np.log(future)) - np.diff(np.log(first))
    assert shift.min() > 1
    assert np.ptp(shift) == pytest.approx(0, abs=1e-3)

    target = Domain(x, sources[-1].y, 4.0)
    assert error(model, target) < 0.15
    model.network.label_prior.read_out.weight.data.zero_()  # the prior no longer depends on the step
    model.network.label_prior.read_out.bias.data.zero_()
    assert error(model, target) > 0.2


def test_classes_are_learned_through_the_static_code_and_inputs_are_rebuilt():
    *sources, target = rotating_blobs(degrees=0)
    model = fitted(LSSAE, sources, TWO_CLASSES, steps=120, learning_rate=0.01, weight_decay=0.0)
    assert error(model, target) < 0.05
    network, x = model.network, model.tensor(target.x)
    codes = [encoder(x).chunk(2, dim=1)[0] for encoder in (network.static_encoder, network.covariate_encoder)]
    assert (network.decoder(torch.cat(codes, dim=1)) - x).square().mean() < 0.5 * x.square().mean()
