"""What `--device cuda` promises. These tests need a GPU."""

import numpy as np
import pytest
import torch

import tdgbench
from tdgbench.catalog.registry import Registry
from tdgbench.core.fitting import checked_prediction, fit_method
from tdgbench.datasets.rot_mnist import NETWORK

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
TABLE = tdgbench.Task("classification", (4,), (0, 1, 2))
IMAGES = tdgbench.Task("classification", (1, 28, 28), (0, 1, 2), NETWORK)
INSTALLED = [method for method in tdgbench.list().methods if not method.lack]
every_method = pytest.mark.parametrize("method", INSTALLED, ids=lambda method: method.name)


def short(method):
    return {s.name: 6 for s in method.settings if s.type == "int" and s.space and s.space.kind == "around"}


@every_method
def test_the_contract_holds_on_a_gpu(method):
    contract = tdgbench.check_method(method.name, settings=short(method), device="cuda")
    assert contract.passed, str(contract)


@every_method
@pytest.mark.parametrize("task", [TABLE, IMAGES], ids=["table", "images"])
def test_a_fit_on_a_gpu_repeats_and_predicts_the_same_on_a_cpu(method, task):
    rows = np.random.default_rng(0).random((5, 60, *task.input_shape), np.float32)
    sources = [tdgbench.Domain(x, np.arange(60) % 3, float(time)) for time, x in enumerate(rows)]
    [entry] = Registry(()).select_methods(method.name)
    settings = entry.defaults(task) | short(method)
    on_gpu, again, on_cpu = (entry.create(settings, 0, device) for device in ("cuda", "cuda", "cpu"))
    fit_method(on_gpu, sources, task)
    fit_method(again, sources, task)
    on_cpu.source_times = on_gpu.source_times
    on_cpu.import_state(on_gpu.export_state(), task)
    first, second, moved = (checked_prediction(model, rows[0], 5.0, task) for model in (on_gpu, again, on_cpu))
    np.testing.assert_allclose(moved, first, atol=0.01)
    np.testing.assert_array_equal(second, first)
