"""Budgets that grow with the sources, for methods whose releases train for a number of epochs on each."""

from dataclasses import dataclass

from tdgbench import Config, setting

USUAL_SOURCES = 10


@dataclass(frozen=True)
class GrowthConfig(Config):
    growth: float = setting(
        3.0,
        f"beyond {USUAL_SOURCES} sources, steps grow in proportion, up to this factor",
        limits=(1, 1000),
        formerly=1.0,
    )

    def grown(self, steps: int, sources: int) -> int:
        return round(steps * min(max(sources / USUAL_SOURCES, 1), self.growth))
