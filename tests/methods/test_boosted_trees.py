import numpy as np
import pytest

from tdgbench import Domain, State, Task, TdgError
from tdgbench.methods.boosted_trees import BoostedTrees
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs


def test_more_rounds_fit_a_line_more_closely():
    *sources, target = rising_line(rate=0)
    assert error(fitted(BoostedTrees, sources, ONE_VALUE), target) < 0.15
    assert error(fitted(BoostedTrees, sources, ONE_VALUE, trees=1), target) > 0.5


def test_the_objective_decides_between_the_median_and_the_mean():
    sources = [Domain(np.zeros((10, 2), np.float32), np.float32([0] * 9 + [10]), 0.0)]
    answers = [fitted(BoostedTrees, sources, ONE_VALUE, objective=o).predict(sources[0].x, 1)[0] for o in ("l1", "l2")]
    assert answers == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize("classes", [1, 2, 3])
def test_a_few_small_images_are_told_apart(classes):
    y = np.arange(2 * classes) % classes
    domain = Domain(np.broadcast_to(np.float32(y)[:, None, None, None], (len(y), 1, 12, 12)), y, 0.0)
    model = fitted(BoostedTrees, [domain], Task("classification", (1, 12, 12), tuple(range(classes))))
    assert model.predict(domain.x, 1.0) == pytest.approx(np.eye(classes)[y], abs=0.1)


def test_one_row_is_enough():
    domain = Domain(np.ones((1, 2), np.float32), np.float32([3]), 0.0)
    assert fitted(BoostedTrees, [domain], ONE_VALUE).predict(domain.x, 1.0) == pytest.approx([3])


def test_the_seed_decides_the_model():
    sources = rising_line()
    first, again, other = (
        fitted(BoostedTrees, sources, ONE_VALUE, seed, trees=20, column_share=0.5).predict(sources[0].x, 6.0)
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_an_imported_model_predicts_exactly_the_same():
    *sources, target = rotating_blobs()
    model, restored = fitted(BoostedTrees, sources, TWO_CLASSES, trees=20), BoostedTrees()
    restored.import_state(model.export_state(), TWO_CLASSES)
    assert np.array_equal(restored.predict(target.x, 5.0), model.predict(target.x, 5.0))


def test_a_truncated_model_is_refused():
    state = fitted(BoostedTrees, rotating_blobs(), TWO_CLASSES, trees=5).export_state()
    with pytest.raises(TdgError, match="checksum"):
        BoostedTrees().import_state(State({"model": state.arrays["model"][:500]}, state.values), TWO_CLASSES)
