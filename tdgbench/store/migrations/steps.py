"""Earlier forms of a saved model's feature steps."""

from tdgbench.core.stages import Arrays
from tdgbench.store.migrations import Stored


def upgraded_steps(steps: list[tuple[str, Stored]], arrays: Arrays) -> list[tuple[str, Stored]]:
    return steps
