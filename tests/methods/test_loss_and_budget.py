"""What all built-in methods share: the loss of the metric, and budgets that follow the number of sources."""

import sys

import numpy as np
import pytest
import torch
from torch.nn import functional

from tdgbench import Domain
from tdgbench.core.stages import Stages
from tdgbench.methods.boosted_trees import BoostedTrees
from tdgbench.methods.constant import Constant
from tdgbench.methods.ctot import CtotOde
from tdgbench.methods.drain import Drain
from tdgbench.methods.evos import EvoS
from tdgbench.methods.gi import GI
from tdgbench.methods.offline import Offline
from tdgbench.nn import losses
from tests.methods.test_shared_backbone import NEURAL, token
from tests.toys import ONE_VALUE, fitted, rising_line

REGRESSORS = [entry for entry in NEURAL if "regression" in entry.tasks]
SOURCES = rising_line(range(3), rows=12)


@pytest.mark.parametrize("entry", REGRESSORS, ids=lambda entry: entry.name)
def test_every_term_on_labels_takes_the_metrics_loss_or_the_papers(entry, monkeypatch):
    class Noting:
        def __getattr__(self, name):
            used.add(name)
            return getattr(functional, name)

    monkeypatch.setattr(losses, "functional", Noting())
    papers = "l1_loss" if entry.name in ("koodos", "ctot-plus") else "mse_loss"
    cases = [("mae", {}, "l1_loss"), ("rmse", {}, "mse_loss")]
    for metric, settings, expected in [
        *cases,
        ("mae" if papers == "mse_loss" else "rmse", entry.former_settings, papers),
    ]:
        used = set()
        token(entry, **settings).fit(SOURCES, ONE_VALUE.for_metric(metric))
        assert used == {expected}


@pytest.mark.parametrize("entry", [e for e in REGRESSORS if "ctot" in e.name], ids=lambda entry: entry.name)
def test_a_stage_cached_under_one_loss_does_not_serve_the_other(entry, tmp_path):
    def prediction(loss, folder):
        model = token(entry, loss=loss)
        model.stages = Stages(folder)
        model.fit(SOURCES, ONE_VALUE.for_metric("rmse" if entry.name == "ctot-plus" else "mae"))
        return model.predict(SOURCES[0].x, 3.0).tolist()

    assert prediction("metric", tmp_path) != prediction("paper", tmp_path) == prediction("paper", None)


@pytest.mark.parametrize(
    ("method", "settings"),
    [(Constant, {}), (BoostedTrees, {"trees": 1}), (Offline, {"steps": 80, "learning_rate": 0.03})],
)
def test_a_skewed_target_gets_its_median_for_mae_and_its_mean_for_rmse(method, settings):
    skewed = Domain(np.zeros((4, 2), np.float32), np.float32([0, 0, 0, 4]), 0.0)
    models = [fitted(method, [skewed], ONE_VALUE.for_metric(name), **settings) for name in ("mae", "rmse")]
    assert [model.predict(skewed.x, 1.0)[0] for model in models] == pytest.approx([0, 1], abs=0.05)


def test_ctots_read_out_follows_the_median_line_for_mae_and_the_mean_for_rmse():
    z = torch.linspace(-1, 1, 50).repeat_interleave(4)[:, None]
    y, ends = 2 * z[:, 0] + torch.tensor([0, 0, 0, 4]).repeat(50), torch.tensor([[0.0], [1.0]])
    for metric, expected in [("mae", [0, 2]), ("rmse", [1, 3])]:
        model = CtotOde(CtotOde.Config(ridge=1e-3, label_scale=1.0))
        model.task = ONE_VALUE.for_metric(metric)
        assert model.readout(torch.column_stack([z, y])[None])(ends)[:, 0].tolist() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("method", [Drain, EvoS, GI])
@pytest.mark.parametrize(
    ("sources", "settings", "factor"), [(5, {}, 1), (20, {}, 2), (40, {}, 3), (40, {"growth": 1}, 1)]
)
def test_the_budget_grows_with_the_sources_up_to_a_limit(monkeypatch, method, sources, settings, factor):
    lengths = []
    module = sys.modules[method.__module__]
    monkeypatch.setattr(module, "minimise", lambda loss, weights, steps, *_: lengths.append(steps))
    fitted(method, rising_line(range(sources), rows=2), ONE_VALUE, steps=400, **settings)
    assert (lengths[0] if method is GI else sum(lengths)) == 400 * factor
