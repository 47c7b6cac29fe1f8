"""Each stage of CTOT, and whole fits, on one thread. Splits are those of the `paper` protocol; nothing is scored."""

from functools import cache, partial

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from tdgbench.catalog.registry import Registry
from tdgbench.methods.ctot.backprop import Backprop
from tdgbench.methods.ctot.config import PretrainingConfig, part
from tdgbench.methods.ctot.pretraining import MultiHead, pretrain
from tdgbench.nn import Rows, minimise
from tests.benchmarks.release import RELEASES, release_objective
from tests.toys import make_split

WHOLE = [name for name, release in RELEASES.items() if release.steps]


@cache
def problem_of(name):
    recipe = Registry().datasets[name]
    if not recipe.is_present:
        pytest.skip(f"the files of {name} are not on this machine")
    last = recipe.domain_count - 1
    return make_split(recipe.load(), last - 1, [last]).problems[0]


def model_of(name, **settings):
    entry = Registry().methods[RELEASES[name].method.name]
    return entry.create(entry.defaults(problem_of(name).task) | settings)


@cache
def prepared(name, as_released):
    """A barely trained model, with its sources and trajectories."""
    problem = problem_of(name)
    settings = RELEASES[name].settings(len(problem.sources)) if as_released else {}
    model = model_of(name, **settings, steps=1, pretrain_steps=20)
    model.fit(problem.sources, problem.task)
    sources = [Rows(torch.tensor(domain.x), torch.tensor(domain.y)) for domain in problem.sources]
    return model, sources, trajectories_of(model, sources)


def trajectories_of(model, sources):
    return model.mine_trajectories(model.encode_samples(sources), [len(rows) for rows in sources[-model.window :]])


def seconds(benchmark, work, rounds=5):
    benchmark.pedantic(work, rounds=rounds, warmup_rounds=1)
    return benchmark.stats["median"]


def operations(loss):
    """Floating-point operations in the matrix products of one step, as autograd takes it."""
    with FlopCounterMode(display=False) as counter:
        loss().backward()
    return counter.get_total_flops()


def test_matrix_product(benchmark, figures):
    matrix = torch.randn(1024, 1024)
    figures["machine"]["rate"] = 2 * 1024**3 / seconds(benchmark, lambda: matrix @ matrix, rounds=20)


@pytest.mark.parametrize("name", WHOLE)
@pytest.mark.parametrize("kind", ["release pretraining step", "pretraining step"])
def test_200_pretraining_steps(benchmark, figures, name, kind):
    model, sources, _ = prepared(name, kind.startswith("release"))
    config = PretrainingConfig(**vars(part(model.config, PretrainingConfig)) | {"pretrain_steps": 200})
    figures[name][kind] = (
        seconds(benchmark, lambda: pretrain(MultiHead(model.task, len(sources)), sources, config), 3) / 200
    )


@pytest.mark.parametrize("name", RELEASES)
def test_transport(benchmark, figures, name):
    model, sources, _ = prepared(name, False)
    seconds(benchmark, lambda: trajectories_of(model, sources), rounds=3)


@pytest.mark.parametrize("kind", ["release step", "step", "default step"])
@pytest.mark.parametrize("name", RELEASES)
def test_10_dynamics_steps(benchmark, figures, name, kind):
    model, _, trajectories = prepared(name, kind != "default step")
    dynamics, interpolation = model.network.dynamics, model.interpolation(trajectories)
    if kind == "release step":
        train = partial(minimise, *release_objective(model, trajectories), max_norm=1.0)
    else:
        train = Backprop(dynamics, trajectories, interpolation).minimise
    if kind == "step":
        figures[name]["operations"] = operations(dynamics.objective(trajectories, interpolation))
    figures[name][kind] = seconds(benchmark, lambda: train(10, 1e-4)) / 10


@pytest.mark.parametrize("name", RELEASES)
def test_read_out(benchmark, figures, name):
    model, [tested] = prepared(name, False)[0], problem_of(name).tested.values()
    seconds(benchmark, lambda: model.predict(tested.x, tested.time))


@pytest.mark.parametrize("name", WHOLE)
def test_whole_fit(benchmark, figures, name):
    model, problem = model_of(name), problem_of(name)
    benchmark.pedantic(model.fit, (problem.sources, problem.task), rounds=3)
    figures[name]["fit"] = benchmark.stats["median"]
