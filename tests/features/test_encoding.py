import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Backbone, Dataset, Task, domains_by_period
from tdgbench.features.categories import TABLE_INDICATORS
from tdgbench.features.wild_cells import ordinary_bounds
from tests.toys import make_split


def problem(x, y, encoding="numbers", classes=(), **options):
    """The first half of the rows is the source, and the second is tested."""
    x, y = np.array(x, float), np.array(y)
    task = Task("classification" if classes else "regression", x.shape[1:], classes)
    data = Dataset("d", domains_by_period(x, y, np.arange(len(y)) >= len(y) // 2), task, **options)
    return make_split(data, 0, [1], encoding).problems[0]


def test_native_columns_keep_their_values_and_gaps_and_count_their_categories_from_the_commonest():
    x = [[1e9 + 1, 70], [np.nan, 30], [5, 30], [6, 70], [7, 11], [8, np.nan]]
    found = problem(x, np.arange(6.0), "native", categorical=(1,))
    np.testing.assert_array_equal(found.sources[0].x, [[1e9 + 1, 1], [np.nan, 0], [5, 0]])
    np.testing.assert_array_equal(found.tested[1].x, [[6, 1], [7, np.nan], [8, np.nan]])
    assert (found.task.categorical, found.task.input_shape) == ((1,), (2,))


def test_a_network_can_tell_each_of_several_hundred_shops_level():
    rng = np.random.default_rng(0)
    shop, levels = rng.integers(300, size=12_000), rng.normal(size=300)
    found = problem(shop[:, None], levels[shop] + 0.1 * rng.normal(size=len(shop)), categorical=(0,))
    assert found.task.input_shape == (51,)
    assert np.corrcoef(found.tested[1].x[:, -1], levels[shop[6000:]])[0, 1] > 0.99


@pytest.mark.parametrize("classes", [(), (0, 1), tuple(range(20))])
def test_a_source_rows_own_label_is_not_in_its_encoding(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(len(classes) or 2, size=4000)
    [source] = problem(rng.integers(1500, size=(4000, 1)), y, classes=classes, categorical=(0,)).sources
    commonest = source.y == np.bincount(y[:2000]).argmax() if classes else source.y
    assert abs(np.corrcoef(source.x[:, 50], commonest)[0, 1]) < 0.1


def test_many_columns_of_categories_share_a_bounded_width():
    rng = np.random.default_rng(0)
    found = problem(rng.integers(60, size=(800, 40)), rng.normal(size=800), categorical=tuple(range(40)))
    assert 40 < found.task.input_shape[0] <= TABLE_INDICATORS + 40


@pytest.mark.parametrize("wild", [999, 99_999, -1e12, 9.96921e36])
@pytest.mark.parametrize("rows", [[8], [8, 400], range(0, 600, 10)])
def test_wild_inputs_leave_the_other_rows_their_scale(wild, rows):
    x = np.random.default_rng(0).uniform(0, 10, 600)
    spoilt = x.copy()
    spoilt[list(rows)] = wild
    before, after = (problem(own[:, None], x).sources[0].x.ravel() for own in (x, spoilt))
    untouched = spoilt[:300] == x[:300]
    if len(rows) > 2:
        assert after[untouched].std() > 0.7 * before[untouched].std()
    else:
        assert after[untouched] == pytest.approx(before[untouched], abs=0.03)
    assert np.abs(problem(spoilt[:, None], x).tested[1].x).max() < 3


def test_wild_inputs_that_recur_stay_apart_from_the_ordinary_ones_and_in_order():
    x = np.random.default_rng(0).uniform(0, 10, 800)
    x[[3, 4, 5]] = 500, 900, 2000
    seen = problem(x[:, None], x).sources[0].x.ravel()
    assert np.delete(seen, [3, 4, 5]).max() + 1 < seen[3] < seen[4] < seen[5]


def labels_trained_on(y, x=None, **options):
    x = np.random.default_rng(1).uniform(size=(len(y), 1)) if x is None else x
    [source] = problem(np.vstack([x, x]), np.append(y, y), **options).sources
    return source.y * source.scale + source.shift


@pytest.mark.parametrize("wild", [[999], [-1e12], [9.96921e36] * 30, [5e3, 1e7]])
def test_a_lone_wild_label_or_a_fill_value_is_trained_on_as_the_nearest_ordinary_one(wild):
    y = np.append(np.linspace(0, 10, 600), wild)
    assert labels_trained_on(y) == pytest.approx(y.clip(0, 10), abs=1e-4)


@pytest.mark.parametrize("wild", [[1200] * 60, [19_000, 21_000], [9e3, 1e4, 1.2e4, 1.1e4], [-700, -800]])
def test_wild_labels_that_recur_are_trained_on_as_they_are(wild):
    y = np.append(np.linspace(0, 10, 600), wild)
    assert labels_trained_on(y) == pytest.approx(y, abs=0.01)


@pytest.mark.parametrize(
    ("usual", "own", "categorical", "kept"),
    [(2, 7, (0,), True), (1, 1, (), True), (50, 9000, (), True), (600, 600, (0,), False), (50, 51, (), False)],
)
def test_a_lone_wild_label_is_kept_if_an_input_sets_its_row_apart(usual, own, categorical, kept):
    x, y = np.append(np.arange(600) % usual, own)[:, None], np.append(np.linspace(0, 10, 600), 5000)
    assert labels_trained_on(y, x, categorical=categorical)[-1] == pytest.approx(5000 if kept else 10, abs=0.01)


def test_wild_cells_of_several_sizes_on_both_sides_are_all_found():
    values = np.append(np.linspace(0, 10, 500), [-1e6, 5e3, 1e12, np.nan])
    assert np.flatnonzero(ordinary_bounds(values).wild(values)).tolist() == [500, 501, 502]


@given(st.integers(0, 1000))
def test_long_tails_rare_flags_and_mostly_zero_amounts_are_not_wild(seed):
    rng = np.random.default_rng(seed)
    amounts = rng.lognormal(5, 1, 2000)
    for values in (amounts, 1.0 * (np.arange(2000) == 7), amounts * (rng.random(2000) < 0.05)):
        assert not ordinary_bounds(values).wild(values).any()


def test_timestamps_taken_for_periods_are_pointed_out(capsys):
    domains_by_period(np.zeros((2400, 1)), np.zeros(2400), np.arange(2400))
    assert "round the times to periods" in capsys.readouterr().err


def test_images_with_their_channels_last_are_pointed_out(capsys):
    for shape, warned in [((3, 16, 16), False), ((16, 16, 3), True)]:
        domains = domains_by_period(np.zeros((8, *shape)), np.zeros(8), np.arange(8) // 4)
        Dataset("d", domains, Task("regression", shape, backbone=Backbone(channels=(4,))))
        assert ("put the channels first" in capsys.readouterr().err) == warned
