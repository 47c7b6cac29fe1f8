"""Fresh 2-Moons at uneven times. The angle follows the time, so counting domains in its place goes wrong."""

from tdgbench import Domain, Recipe

from . import moons
from .moons_fresh import turning_moons

TIMES = (0, 0.5, 2, 2.6, 4, 4.4, 5.5, 7, 7.6, 9)


def build() -> list[Domain]:
    return turning_moons(TIMES, seed=2703)


MOONS_IRREGULAR = Recipe(
    name="moons-irregular",
    label="Irregular moons",
    task=moons.MOONS.task,
    domain_count=len(TIMES),
    build=build,
    columns=moons.MOONS.columns,
    scaling="none",
    order=12,
)
