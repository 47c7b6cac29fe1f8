"""2-Moons with new points in every domain, so that no method can follow a point from one domain to the next."""

from collections.abc import Iterable

import numpy as np

from tdgbench import Domain, Recipe

from . import moons


def turning_moons(times: Iterable[float], seed: int) -> list[Domain]:
    """A fresh sample at each time, turned counter-clockwise by 18 degrees for each unit of time."""
    generator = np.random.RandomState(seed)
    domains = []
    for time in times:
        y = generator.permutation(300) % 2
        along = np.exp(1j * generator.uniform(0, np.pi, len(y)))  # points of the plane, as complex numbers
        points = np.where(y == 0, along, 1 + 0.5j - along) + 0.1 * generator.normal(size=(len(y), 2)) @ [1, 1j]
        turned = points * np.exp(1j * np.radians(18 * time))
        domains.append(Domain(np.column_stack([turned.real, turned.imag]), y, float(time)))
    return domains


def build() -> list[Domain]:
    return turning_moons(range(10), seed=2702)


MOONS_FRESH = Recipe(
    name="moons-fresh",
    label="Fresh moons",
    task=moons.MOONS.task,
    domain_count=10,
    build=build,
    columns=moons.MOONS.columns,
    scaling="none",
    order=11,
)
