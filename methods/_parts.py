"""Saving a method that is made of parts: each part's arrays stand under its name."""

from collections.abc import Mapping

from tdgbench import Arrays, State


def joined(parts: Mapping[str, State]) -> State:
    arrays = {f"{name}/{key}": array for name, part in parts.items() for key, array in part.arrays.items()}
    return State(arrays, {name: part.values for name, part in parts.items()})


def part(state: State, name: str) -> State:
    arrays: Arrays = {key.removeprefix(f"{name}/"): a for key, a in state.arrays.items() if key.startswith(f"{name}/")}
    return State(arrays, state.values[name])
