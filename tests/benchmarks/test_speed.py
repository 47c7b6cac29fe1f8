"""The cost of CTOT's fits, and of one step of its solver beside torchsde's. Nothing is scored."""

import dataclasses

import numpy as np
import pytest

from tdgbench.catalog.registry import Registry
from tests.benchmarks.measuring import FULL, seconds_of, sized
from tests.toys import make_split

CASES = sized([("ctot-ode", "moons"), ("ctot-sde", "house"), ("ctot-sde", "rot-mnist")], [("ctot-sde", "moons")])


def problem_of(name):
    """The split of the last validation period."""
    recipe = Registry().datasets[name]
    if not recipe.is_present:
        pytest.skip(f"the files of {name} are not on this machine")
    target = recipe.domain_count - 2
    return make_split(recipe.load(), target - 1, [target]).problems[0]


def model_of(method, problem, **settings):
    entry = Registry().methods[method]
    return entry.create(entry.defaults(problem.task) | settings)


@pytest.mark.parametrize(("method", "dataset"), CASES)
def test_a_default_fit(figures, method, dataset):
    problem = problem_of(dataset)
    model = model_of(method, problem, **sized({}, {"pretrain_steps": 2, "steps": 2}))
    model.fit(problem.sources, problem.task)
    [tested] = problem.tested.values()
    predicting = seconds_of(lambda: model.predict(tested.x, tested.time), rounds=3)

    for stage, seconds in (model.stages.cpu_seconds | {"predicting": predicting}).items():
        figures["ctot"][f"{method} on {dataset}: {stage}, s"] = seconds
    assert np.isfinite(model.predict(tested.x, tested.time)).all()


@pytest.mark.parametrize(("method", "dataset"), CASES)
def test_our_solver_is_quicker_than_torchsdes_on_the_same_grid(figures, method, dataset):
    problem = problem_of(dataset)
    steps = sized(30, 1)
    model = model_of(method, problem, pretrain_steps=2, steps=steps, class_growth=1)

    def step_seconds(**settings):
        solving = type(model)(dataclasses.replace(model.config, **settings))
        for _ in range(sized(2, 1)):  # The first fit pays for the imports.
            solving.stages.cpu_seconds.clear()
            solving.fit(problem.sources, problem.task)
        return solving.stages.cpu_seconds["dynamics"] / steps

    ours = step_seconds(solver="fast", substeps=2)
    theirs = step_seconds(solver="euler", substeps=1)  # It takes two steps for each of `substeps`.
    figures["ctot"][f"{method} on {dataset}: an update with torchsde, in updates with our solver"] = theirs / ours
    if FULL:
        assert ours < theirs
