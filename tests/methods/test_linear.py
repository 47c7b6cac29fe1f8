from dataclasses import replace

import numpy as np
import pytest

from tdgbench import Domain, Task
from tdgbench.methods.linear import Linear, LinearOnVectors
from tests.toys import ONE_VALUE, TWO_CLASSES, harnessed, rising_line, rotating_blobs


def test_it_finds_a_line_through_numbers_and_categories():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.uniform(-1, 1, 2000), rng.integers(3, size=2000)])
    y = 2 * x[:, 0] + np.array([0, 3, 1])[x[:, 1].astype(int)]
    task = Task("regression", (2,), categorical=(1,))
    model = harnessed(Linear, [Domain(x[n::2], y[n::2], n) for n in range(2)], task)
    assert np.abs(model.predict(x, 2, {}) - y).mean() < 0.06


@pytest.mark.parametrize(("metric", "expected"), [("mae", 0), ("rmse", 2)])
def test_it_trains_for_the_metric(metric, expected):
    sources = [Domain(np.zeros((50, 2)), 10.0 * (np.arange(50) % 5 == 0), time) for time in range(2)]
    model = harnessed(Linear, sources, ONE_VALUE.for_metric(metric))
    assert model.predict(np.zeros((1, 2)), 2, {}) == pytest.approx(expected, abs=0.15)


def test_its_memory_is_short_where_the_rows_drift():
    *sources, target = rotating_blobs(range(9), degrees=25)
    adapted, plain = (harnessed(Linear, sources, TWO_CLASSES, adapt=own, half_life=4.0) for own in (True, False))
    wrong = [np.mean(model.predict(target.x, 8, {}).argmax(axis=1) != target.y) for model in (adapted, plain)]
    assert adapted.chosen.half_life == 1 and wrong[0] < 0.05 < wrong[1]


def test_vectors_of_noise_get_a_large_penalty_and_the_ablation_reads_no_words():
    from scipy import sparse

    rng = np.random.default_rng(0)

    def with_noise(domain):
        noise = rng.normal(size=(len(domain.y), 200)).astype(np.float32) / 14
        y = domain.y + rng.normal(size=len(domain.y))
        return replace(domain, y=y, vectors={"image": noise, "words": sparse.csr_array(noise)})

    sources = list(map(with_noise, rising_line(rate=0)))
    assert harnessed(Linear, sources, ONE_VALUE).chosen.word_penalty >= 16
    assert harnessed(LinearOnVectors, sources, ONE_VALUE).names == ["image"]
