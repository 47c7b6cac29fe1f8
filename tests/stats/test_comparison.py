import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from tdgbench.analysis.score_table import entries_of
from tdgbench.stats.comparison import Contrasts, compare, summarise
from tests.reports.synthetic import put

ROWS = 400
REPEATS = 300
MOST_FALSE_ALARMS = 0.05 + 2 * math.sqrt(0.05 * 0.95 / REPEATS)


def simulated(rng, *, mean=5.0, seeds=5, seed_sd=0.0, correlation=0.7):
    """(seeds, rows): noise of unit variance that neighbouring rows share, and a shift for each seed."""
    noise = signal.lfilter([math.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=ROWS + 100))[100:]
    return mean + noise + rng.normal(0, seed_sd, (seeds, 1))


def constant_rows(scores):
    return summarise([np.repeat(np.array(scores, float)[:, None], ROWS, axis=1)])


@pytest.mark.parametrize(("seeds", "seed_sd"), [(5, 0.0), (5, 0.5), (3, 0.5), (2, 1.0)])
def test_the_interval_covers_the_true_difference_on_autocorrelated_losses(seeds, seed_sd):
    rng = np.random.default_rng(0)
    misses = 0
    for _ in range(REPEATS):
        noisy = summarise([simulated(rng, mean=5.3, seeds=seeds, seed_sd=seed_sd)])
        gap = compare(noisy, summarise([simulated(rng, seeds=seeds)]))
        misses += not gap.low <= 0.3 <= gap.high
    assert misses / REPEATS < MOST_FALSE_ALARMS


def test_a_test_that_takes_rows_as_independent_cries_wolf_on_the_same_losses():
    rng = np.random.default_rng(0)
    gaps = np.array([simulated(rng)[0] - simulated(rng)[0] for _ in range(REPEATS)])
    assert np.mean(stats.ttest_1samp(gaps, 0, axis=1).pvalue < 0.05) > 0.3


def test_among_equal_methods_the_correction_keeps_false_alarms_rare():
    rng = np.random.default_rng(1)
    alarms = {1: 0, 10: 0}
    for _ in range(REPEATS):
        contrasts = Contrasts([summarise([simulated(rng, seed_sd=0.5)]) for _ in range(5)])
        pairs = list(itertools.combinations(range(5), 2))
        for comparisons in alarms:
            alarms[comparisons] += any(contrasts.between(*pair, comparisons=comparisons).clear for pair in pairs)
    assert alarms[10] / REPEATS < MOST_FALSE_ALARMS
    assert alarms[1] / REPEATS > 0.15


def test_a_real_difference_is_usually_found():
    rng = np.random.default_rng(2)
    pairs = [[summarise([simulated(rng, mean=mean, seed_sd=0.2)]) for mean in (6, 5)] for _ in range(100)]
    assert sum(compare(*pair).low > 0 for pair in pairs) > 90


def test_when_only_seeds_vary_it_is_a_little_wider_than_welchs_interval():
    first, second = [4.0, 5.5, 5.0, 6.1, 4.4], [3.0, 3.2, 2.5]
    gap = compare(constant_rows(first), constant_rows(second))
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert gap.mean == pytest.approx(2.1)
    assert gap.low <= expected.low + 1e-9 and gap.low == pytest.approx(expected.low, abs=0.35)


def test_against_a_deterministic_method_it_is_students_interval():
    scores = [4.0, 5.5, 5.0, 6.1, 4.4]
    gap = compare(constant_rows(scores), constant_rows([3.0] * 5))
    assert (gap.low, gap.high) == pytest.approx(
        tuple(stats.ttest_1samp(np.subtract(scores, 3), 0).confidence_interval())
    )


def test_pairing_finds_a_small_steady_gain_among_very_unequal_rows():
    rng = np.random.default_rng(3)
    hard = rng.exponential(100, (1, ROWS))
    assert compare(summarise([hard + rng.normal(0.1, 0.1, ROWS)]), summarise([hard])).low > 0


def test_a_gain_confined_to_one_stretch_of_rows_is_not_clear():
    burst = np.zeros((5, ROWS))
    burst[:, 100:140] = 100
    assert not compare(summarise([burst]), summarise([0 * burst])).clear


def test_with_one_seed_the_interval_says_that_it_leaves_seeds_out():
    assert not compare(constant_rows([1]), constant_rows([2, 3])).covers_seeds
    assert compare(constant_rows([1, 1]), constant_rows([2, 3])).covers_seeds


def test_a_handful_of_rows_settles_nothing():
    gap = compare(summarise([np.full((5, 8), 100.0)]), summarise([np.zeros((5, 8))]))
    assert (gap.mean, gap.low, gap.high) == (100, -math.inf, math.inf)


@given(st.integers(0, 99), st.lists(st.integers(1, 80), min_size=1, max_size=3), st.integers(1, 4))
def test_targets_weigh_the_same_and_swapping_the_methods_mirrors_the_interval(seed, sizes, seeds):
    rng = np.random.default_rng(seed)
    losses = [rng.random((seeds, size)) for size in sizes]
    first, second = summarise(losses), summarise([rng.random((2, size)) for size in sizes])
    assert first.mean == pytest.approx(np.mean([target.mean() for target in losses]))
    assert first.weights @ first.by_block == pytest.approx(first.mean)
    assert compare(first, second).low == pytest.approx(-compare(second, first).high)
    assert not compare(first, first).clear


@pytest.mark.parametrize("change", [{"data_checksum": "other"}, {"target": 2}, {"losses": np.ones(50)}])
def test_losses_on_other_rows_are_not_paired(tmp_path, change):
    records = [put(tmp_path, "a", 2.0), put(tmp_path, "b", 1.0), put(tmp_path, "c", 1.0, **change)]
    usual, alike, changed = (entry.losses for entry in entries_of(tmp_path, records))
    assert compare(usual, alike).clear
    assert compare(usual, changed) is None
