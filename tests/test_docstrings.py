"""The examples of the API reference. They assume the imports that its page names."""

import doctest
import inspect

import numpy as np
import pandas as pd
import pytest
import torch

import tdgbench
import tdgbench.estimators
import tdgbench.nn

NN = {name: getattr(tdgbench.nn, name) for name in tdgbench.nn.__all__}
PUBLIC = (
    {name: getattr(tdgbench, name) for name in [*tdgbench.__all__, "list"]} | NN | {"estimators": tdgbench.estimators}
)
WITH_EXAMPLES = [
    name
    for name, own in PUBLIC.items()
    if inspect.isfunction(own) or ((inspect.isclass(own) or inspect.ismodule(own)) and ">>>" in (own.__doc__ or ""))
]


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_each_public_function_has_an_example_that_gives_what_it_shows(name, tmp_path, monkeypatch, quick):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    names = {"np": np, "pd": pd, "torch": torch, "tdgbench": tdgbench} | NN
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert results.attempted and not results.failed
