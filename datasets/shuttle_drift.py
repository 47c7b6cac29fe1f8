"""Statlog (Shuttle) in order of its time column, in eight equal blocks. Unlike the published order, these drift."""

from pathlib import Path

import numpy as np

from tdgbench import Domain, Recipe, domains_by_period

from . import shuttle


def build(train: Path, test: Path) -> list[Domain]:
    published = shuttle.build(train, test)
    x, y = np.concatenate([domain.x for domain in published]), np.concatenate([domain.y for domain in published])
    by_time = np.argsort(x[:, 0], kind="stable")  # equal times straddle the cuts
    return domains_by_period(x[by_time], y[by_time], np.arange(len(y)) // len(published[0].y))


SHUTTLE_DRIFT = Recipe(
    name="shuttle-drift",
    label="Shuttle by time",
    task=shuttle.SHUTTLE.task,
    domain_count=8,
    build=build,
    files=shuttle.SHUTTLE.files,
    columns=shuttle.SHUTTLE.columns,
    order=13,
)
