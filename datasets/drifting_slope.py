"""A generated regression whose two slopes and level change steadily from one domain to the next."""

import numpy as np

from tdgbench import Backbone, Column, Domain, Recipe, Task


def build() -> list[Domain]:
    generator = np.random.RandomState(2701)  # the legacy generator, whose stream NumPy never changes
    domains = []
    for k in range(8):
        x = generator.normal(size=(300, 3))  # the third has no effect
        y = x @ [1 + 0.25 * k, 1 - 0.2 * k, 0] + 0.3 * k + 0.1 * generator.normal(size=len(x))
        domains.append(Domain(x, y, float(k)))
    return domains


DRIFTING_SLOPE = Recipe(
    name="drifting-slope",
    label="Drifting slope",
    task=Task("regression", (3,), backbone=Backbone(hidden=(50, 50))),
    domain_count=8,
    build=build,
    columns=(Column("rising"), Column("falling"), Column("idle"), Column("y", role="target")),
    order=20,
)
