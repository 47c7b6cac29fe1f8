"""A generated classification whose boundary swings to and fro, and is back where it was after six domains."""

import numpy as np

from tdgbench import Backbone, Column, Domain, Recipe, Task

PERIOD = 6
DOMAINS = 16  # so that the earliest rolling target has two full cycles behind it


def build() -> list[Domain]:
    generator = np.random.RandomState(2704)
    domains = []
    for k in range(DOMAINS):
        angle = np.radians(45 * np.cos(2 * np.pi * k / PERIOD))
        x = generator.normal(size=(300, 2))
        y = x @ [np.cos(angle), np.sin(angle)] + 0.1 * generator.normal(size=len(x)) > 0
        domains.append(Domain(x, y.astype(np.int64), float(k)))
    return domains


PERIODIC = Recipe(
    name="periodic",
    label="Periodic",
    task=Task("classification", (2,), (0, 1), Backbone(hidden=(50, 50))),
    domain_count=DOMAINS,
    build=build,
    columns=(Column("horizontal"), Column("vertical"), Column("side", "category", "target")),
    scaling="none",
    order=21,
)
