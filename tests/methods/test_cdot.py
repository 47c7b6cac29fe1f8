import dataclasses

import numpy as np
import pytest
import torch

from tdgbench import Backbone, Domain
from tdgbench.methods import cdot
from tdgbench.methods.cdot import CDOT, carried, extrapolated
from tests.toys import TWO_CLASSES, error, fitted, rotating_blobs


def test_a_translation_is_continued_exactly():
    first = rotating_blobs()[0]
    previous = Domain(first.x[::-1].astype(float), first.y[::-1], 0.0)
    newest = Domain(first.x + np.array([1.0, 2.0]), first.y, 1.0)
    moved = extrapolated(previous, newest, 1.0, np.random.default_rng(0))
    assert moved.x == pytest.approx(first.x + np.array([2.0, 4.0]))


def test_large_classes_move_in_blocks_and_a_new_class_stays(monkeypatch):
    monkeypatch.setattr(cdot, "MAX_ROWS", 2)
    previous = Domain(np.zeros((3, 1)), np.zeros(3, int), 0.0)
    newest = Domain(np.ones((6, 1)), np.array([0, 0, 0, 0, 0, 1]), 1.0)
    assert extrapolated(previous, newest, 1.0, np.random.default_rng(0)).x[:, 0] == pytest.approx([2, 2, 2, 2, 2, 1])


def test_carried_points_land_among_their_class_in_the_last_domain():
    first, *later = [Domain(d.x.astype(float), d.y, d.time) for d in rotating_blobs(times=range(4))]
    first.x[0] = 1e6  # an outlier must not break the solver
    moved = carried(first, later, np.random.default_rng(0))
    for label in (0, 1):
        points, goal = moved.x[moved.y == label], later[-1].x[later[-1].y == label]
        assert (goal.min(axis=0) <= points).all() and (points <= goal.max(axis=0)).all()


def test_the_smoothness_penalty_keeps_a_point_nearer_to_where_it_was():
    points, no_cost = np.array([[-1.0], [1.0]]), np.zeros((2, 2))
    free, smooth = (cdot._hop(points, points, no_cost, on, np.random.default_rng(0)) for on in (False, True))
    assert (np.abs(smooth - points) < np.abs(free - points) - 0.01).all()


def test_only_extrapolation_keeps_up_with_fast_drift():
    *sources, target = rotating_blobs(degrees=0)
    for domain in (*sources, target):
        domain.x[:, 0] += 2 * (domain.time - 4)
    assert error(fitted(CDOT, sources, TWO_CLASSES, steps=200), target) < 0.05
    assert error(fitted(CDOT, sources, TWO_CLASSES, steps=200, reach=0.0), target) > 0.4
    released = fitted(CDOT, sources, TWO_CLASSES, steps=200, variant="released")
    assert error(released, sources[-1]) < 0.05 and error(released, target) > 0.4


def test_batch_norm_predicts_with_the_statistics_of_real_rows_and_not_of_moved_ones():
    sources = rotating_blobs(times=range(2))
    sources[1].x[:] += 5
    task = dataclasses.replace(TWO_CLASSES, backbone=Backbone((4,), dropout=0.5, batch_norm=True))
    linear, norm, *_ = fitted(CDOT, sources, task, steps=30).network.extractor.dense
    torch.testing.assert_close(norm.module.running_mean, linear(torch.tensor(sources[1].x)).mean(dim=0))
