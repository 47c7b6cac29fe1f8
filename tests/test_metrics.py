import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from tdgbench import Metric, TdgError
from tdgbench.metrics import METRICS, blocks_of

seeds = st.integers(0, 10**6)


def classes(seed, count, rows=60):
    """Coarse probabilities, so that many are tied and some are 0."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 4, (rows, count)) + np.eye(count)[rng.integers(count, size=rows)]
    return rng.permutation(np.arange(rows) ** 2 // 7 % count), weights / weights.sum(axis=1, keepdims=True)


@given(seeds, st.integers(2, 4))
def test_the_metrics_for_classes_equal_scikit_learns(seed, count):
    y, p = classes(seed, count)
    ranked = p[:, 1] if count == 2 else p
    expected = {
        "error_pct": 100 * (1 - sk.accuracy_score(y, p.argmax(axis=1))),
        "balanced_error_pct": 100 * (1 - sk.balanced_accuracy_score(y, p.argmax(axis=1))),
        "log_loss": sk.log_loss(y, p),
        "brier": sk.brier_score_loss(y, ranked),
        "auc": sk.roc_auc_score(y, ranked, multi_class="ovr"),
        "average_precision": sk.average_precision_score(y, ranked),
    }
    found = {name: metric.score(y, p) for name, metric in METRICS.items() if "classification" in metric.tasks}
    assert found == pytest.approx(expected)


@given(seeds)
def test_the_metrics_for_values_equal_scikit_learns(seed):
    y, p = np.random.default_rng(seed).normal(size=(2, 30))
    expected = {"mae": sk.mean_absolute_error(y, p), "rmse": sk.root_mean_squared_error(y, p), "bias": np.mean(p - y)}
    found = {name: metric.score(y, p) for name, metric in METRICS.items() if "regression" in metric.tasks}
    assert found == pytest.approx(expected)


def test_a_class_that_the_period_lacks_is_left_out_of_a_mean_over_classes():
    y, p = np.array([0, 0, 2, 2]), np.array([[0.9, 0, 0.1], [0.1, 0.7, 0.2], [0.3, 0, 0.7], [0, 0, 1]])
    assert METRICS["balanced_error_pct"].score(y, p) == 25
    assert METRICS["auc"].score(y, p) == (0.75 + 1) / 2
    assert np.isnan(METRICS["auc"].score(y[:2], p[:2]))


@given(seeds, st.integers(40, 500), st.sampled_from(["error_pct", "balanced_error_pct", "auc", "average_precision"]))
def test_the_blocks_average_to_the_score(seed, rows, name):
    y, p = classes(seed, 2, rows)
    blocks = METRICS[name].by_block(y, p)
    assert np.average(blocks, weights=np.bincount(blocks_of(rows))) == pytest.approx(METRICS[name].score(y, p))


def test_the_jackknife_of_a_mean_gives_the_blocks_means():
    y, p = np.random.default_rng(0).normal(size=(2, 107))
    whole = Metric("whole", lambda y, p: np.abs(p - y).mean())
    assert whole.by_block(y, p) == pytest.approx(METRICS["mae"].by_block(y, p))


def test_the_blocks_of_the_auc_vary_as_much_as_the_auc_does_between_samples():
    rng, scores, errors = np.random.default_rng(0), [], []
    for _ in range(150):
        y = rng.integers(2, size=400)
        p = np.column_stack([np.zeros(400), y + rng.normal(size=400)])
        scores.append(METRICS["auc"].score(y, p))
        errors.append(METRICS["auc"].by_block(y, p).std(ddof=1) / np.sqrt(20))
    assert np.mean(errors) == pytest.approx(np.std(scores), rel=0.15)


@pytest.mark.parametrize(("name", "best"), [("mae", -0.5), ("auc", 0.9), ("bias", 0.1)])
def test_the_direction_decides_which_score_is_best(name, best):
    assert min([-0.5, 0.1, 0.9], key=METRICS[name].loss) == best


@pytest.mark.parametrize(
    ("options", "message"), [({"direction": "high"}, "did you mean 'higher'"), ({"tasks": "regresion"}, "'regression'")]
)
def test_a_misspelt_metric_is_refused(options, message):
    with pytest.raises(TdgError, match=message):
        Metric("mine", np.subtract, **options)
