import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from tdgbench import LinearModel
from tdgbench.core import linear_model


def problem(seed):
    rng = np.random.default_rng(seed)
    dense, words = rng.normal(size=(200, 3)), rng.random((200, 12)) * (rng.random((200, 12)) < 0.2)
    blocks = [dense.astype(np.float32), sparse.csr_array(words, dtype=np.float32)]
    return blocks, np.hstack([dense, words]), rng.uniform(0.2, 2, 200), rng


@given(st.integers(0, 999), st.sampled_from([0, 2, 4]), st.sampled_from([0.3, 10.0]))
def test_it_reaches_scikit_learns_answer(seed, classes, penalty):
    blocks, x, weights, rng = problem(seed)
    y = x @ rng.normal(size=15) + rng.normal(size=200)
    y = np.argsort(np.argsort(y)) * classes // 200 if classes else y
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linear_model, "TOLERANCE", 1e-9)
        scores = LinearModel.fitted(blocks, y, classes, penalty, weights).scores(blocks)
    if not classes:
        assert scores[:, 0] == pytest.approx(Ridge(penalty).fit(x, y, weights).predict(x), abs=0.01)
        return
    theirs = LogisticRegression(C=1 / penalty, tol=1e-8, max_iter=999).fit(x, y, weights).predict_proba(x)
    logits = scores if classes > 2 else np.column_stack([np.zeros(200), scores])
    assert softmax(logits, axis=1) == pytest.approx(theirs, abs=0.01)


def test_a_small_rounding_gives_the_median_and_none_the_mean():
    y, nothing = np.array([1.0] * 6 + [101.0] * 4), [np.zeros((10, 0), np.float32)]
    assert LinearModel.fitted(nothing, y, 0, 1.0).intercept == pytest.approx(41, abs=0.1)
    assert LinearModel.fitted(nothing, y, 0, 1.0, rounding=0.1).intercept == pytest.approx(1, abs=0.2)


def test_each_column_may_have_its_own_penalty():
    x = np.repeat(np.linspace(-1, 1, 50, dtype=np.float32)[:, None], 2, axis=1)
    assert LinearModel.fitted([x], x[:, 0], 0, np.array([1e6, 1e-3])).weights[:, 0] == pytest.approx([0, 1], abs=0.01)
