"""A researcher's own module, in place of a backbone's convolutions."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from tdgbench.errors import TdgError
from tdgbench.nn.layers import evaluating

TRIAL_ROWS = 3


def own_module(given: Callable[..., Any], input_shape: tuple[int, ...]) -> tuple[nn.Module, int]:
    """A module that shares no weights with any other, in training mode, and the width of its flattened output."""
    name = getattr(given, "__qualname__", type(given).__qualname__)
    try:
        made = given if isinstance(given, nn.Module) else given(*[input_shape] * _needs_argument(given))
        module = copy.deepcopy(made)  # a factory may hand out one pretrained module again and again
    except Exception as error:
        raise TdgError(
            f"the backbone's module {name} could not be made ({type(error).__name__}: {error}); give a torch module, "
            "or a function or class that needs no argument but the input's shape"
        ) from error
    if not isinstance(module, nn.Module):
        raise TdgError(f"the backbone's module {name} must make a torch.nn.Module, not {type(module).__name__}")
    return module.cpu().train(), _width(module, name, (TRIAL_ROWS, *input_shape))


def _needs_argument(factory: Callable[..., Any]) -> bool:
    parameters = inspect.signature(factory).parameters.values()
    return any(p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters)


def _width(module: nn.Module, name: str, shape: tuple[int, ...]) -> int:
    try:
        with torch.no_grad(), evaluating(module):
            output = module(torch.zeros(shape))
    except Exception as error:
        raise TdgError(
            f"the backbone's module {name} fails on {shape[0]} rows of shape {shape[1:]} in float32 "
            f"({type(error).__name__}: {error})"
        ) from error
    is_tensor = isinstance(output, Tensor)
    if not (is_tensor and output.dtype == torch.float32 and output.shape[:1] == shape[:1] and output.numel()):
        found = f"{output.dtype} of shape {tuple(output.shape)}" if is_tensor else f"a {type(output).__name__}"
        raise TdgError(
            f"the backbone's module {name} must return one float32 tensor with the rows on its first axis; "
            f"for {shape[0]} rows it returned {found}"
        )
    return output[0].numel()
