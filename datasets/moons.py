"""2-Moons: the same 200 points, turned 18 degrees further in each of ten domains (Nasery et al., NeurIPS 2021)."""

import numpy as np

from tdgbench import Backbone, Column, Domain, Recipe, Task


def build() -> list[Domain]:
    from sklearn.datasets import make_moons

    x, y = make_moons(200, noise=0.1, random_state=2701)
    domains = []
    for k in range(10):
        cos, sin = np.cos(np.radians(18 * k)), np.sin(np.radians(18 * k))
        domains.append(Domain(x @ np.array([[cos, sin], [-sin, cos]]), y.astype(np.int64), float(k)))
    return domains


MOONS = Recipe(
    name="moons",
    label="2-Moons",
    task=Task("classification", (2,), (0, 1), Backbone(hidden=(50, 50))),
    domain_count=10,
    build=build,
    columns=(Column("horizontal"), Column("vertical"), Column("moon", "category", "target")),
    scaling="none",
    order=1,
    standard=True,
)
