import numpy as np
import pytest
import torch

from tdgbench import Domain
from tdgbench.nn import NetworkMethod, batch_from_each, network_method
from tests.toys import ONE_VALUE, fitted

EPOCH = 1.7e9  # float32 cannot tell its seconds apart


class Clock(NetworkMethod):
    """Predicts x[0] plus the row's position in time."""

    uses_row_times = True

    def train(self, sources):
        self.batch = next(batch_from_each(sources, 6))

    def outputs(self, x, time):
        return x[:, :1] + self.position(time)[:, None].float()


def domain(start, known=True):
    seconds = start + np.arange(5.0)
    return Domain(np.zeros((5, 2), np.float32), np.float32(seconds), EPOCH + start, EPOCH + seconds if known else None)


def test_rows_keep_their_exact_times_through_pooling_and_batches():
    batch = fitted(Clock, [domain(0), domain(10)], ONE_VALUE).batch
    assert torch.equal(batch.times - EPOCH, batch.y.double())


def test_rows_without_times_of_their_own_take_the_periods():
    assert fitted(Clock, [domain(0, known=False)], ONE_VALUE).batch.times.unique().tolist() == [EPOCH]


def test_each_chunk_of_rows_is_predicted_at_its_own_times(monkeypatch):
    monkeypatch.setattr(network_method, "CHUNK_ROWS", 2)
    model, target = fitted(Clock, [domain(0), domain(10)], ONE_VALUE), domain(20)
    assert model.predict(target.x + np.arange(5)[:, None], target.times) == pytest.approx(2 + 1.1 * np.arange(5))
