"""The survey's tables. No test here fits a method, so none sees a score."""

import numpy as np
import pandas as pd
import pytest

from tdgbench.catalog.registry import Registry
from tdgbench.core.protocols import Protocol
from tdgbench.datasets.survey import _r_files, _recipe
from tests.benchmarks.measuring import FULL

# Before the draw: all the rows, those of the smallest and the largest period, and the first class's percentage or the
# median label. They were counted by other code than the recipes'.
COUNTS = {
    "rain": (262_454, 14_746, 17_400, 77.9),
    "crashes": (133_994, 6864, 11_751, 15.8),
    "birdstrikes": (9373, 463, 1095, 89.2),
    "inspections": (75_583, 5042, 8396, 53.0),
    "tennis": (35_618, 1412, 3010, 34.6),
    "loans": (31_766, 674, 4639, 20.4),
    "lapse": (29_008, 313, 5710, 92.0),
    "motor": (87_228, 3574, 16_789, 95.1),
    "force": (12_344, 391, 1044, 72.9),
    "cabs": (9859, 273, 600, 92.6),
    "rodents": (29_274, 254, 2329, 33.3),
    "shots": (12_947, 188, 715, 54.1),
    "nfl": (13_650, 296, 534, 42.5),
    "flights": (32_735, 2286, 2884, 75.5),
    "lucas": (25_274, 479, 1669, 11.09),
    "injuries": (22_036, 533, 1590, 9.536),
    "sickleave": (382_044, 25_919, 43_131, 2.303),
    "income": (37_887, 828, 2669, 9.715),
    "polls": (9483, 274, 1043, 0.63),
    "storms": (17_165, 157, 1144, 0),
    "movies": (56_962, 1949, 10_440, 6.1),
    "traffic": (39_692, 1322, 2204, 3424),
    "steel": (34_368, 2304, 2976, 4.57),
    "london": (62_076, 1732, 2192, 46),
    "innsbruck": (2748, 139, 206, 6.9),
    "trout": (18_817, 248, 1463, 1.808),
}
SLOWEST = ("inspections", "sickleave")
RECIPES = {recipe.name: recipe for recipe in Registry().select_datasets("survey")}


def recipe_of(name):
    if not RECIPES[name].is_present:
        pytest.skip(f"the files of {name} are not in TDGBENCH_DATA")
    return RECIPES[name]


def test_the_last_four_periods_of_all_26_tables_are_final_and_validation_stops_before_them():
    assert set(RECIPES) == set(COUNTS) and len(RECIPES) == 26
    for recipe in RECIPES.values():
        tested = [forecast.target for forecast in recipe.forecasts(Protocol.given("validation", 4))]
        assert tested == list(range(recipe.domain_count))[-8:-4]


@pytest.mark.slow
@pytest.mark.parametrize("name", COUNTS)
def test_a_table_has_its_rows_labels_names_and_times(name, monkeypatch):
    if name in SLOWEST and not FULL:
        pytest.skip("its file takes over half a minute to read; set FULL_BENCHMARKS=1")
    monkeypatch.setattr(_recipe, "MOST_ROWS", 10**9)
    data = recipe_of(name).load()
    sizes = [len(domain.y) for domain in data.domains]
    y = np.concatenate([domain.y for domain in data.domains])
    assert (sum(sizes), min(sizes), max(sizes)) == COUNTS[name][:3]
    if data.task.is_classification:
        assert 100 * np.mean(y == 0) == pytest.approx(COUNTS[name][3], abs=0.051)
    else:
        assert np.median(y) == pytest.approx(COUNTS[name][3], rel=1e-3)

    assert all(column.levels for column in data.raw_task.columns if column.kind == "category")
    assert data.to_frame().columns.is_unique
    for domain in data.domains:
        assert (np.diff(domain.times) >= 0).all()
        assert np.abs(domain.times - domain.time).max() <= 0.5
        assert not np.isnat(domain.dates).any()


def test_the_draw_is_fixed_and_leaves_small_periods_whole():
    rows = _recipe.drawn(np.repeat([0, 1, 3], [3000, 1999, 5000]))
    assert np.histogram(rows, [0, 3000, 4999, 9999])[0].tolist() == [2000, 1999, 2000]
    assert (np.diff(rows) > 0).all()
    assert rows.sum() == 25_956_273


def test_a_large_period_keeps_2000_rows_in_the_order_of_the_file():
    frame = recipe_of("steel").load().to_frame()
    assert frame.groupby("domain").size().tolist() == [2000] * 12
    assert frame["date"].is_monotonic_increasing and frame["date"].is_unique
    assert (frame["clock"] == _recipe.hour_of_day(frame["date"])).all()


def test_all_polls_of_a_race_are_one_group():
    for domain in recipe_of("polls").load().domains:
        races = pd.Series(domain.y).groupby(domain.groups)
        assert races.size().mean() > 2
        assert (races.nunique() == 1).mean() > 0.9  # A few races are polled for several pairs of candidates.


def test_an_r_file_is_parsed_once_and_again_if_its_cached_copy_is_damaged(tmp_path, monkeypatch):
    [path] = recipe_of("innsbruck").paths()
    monkeypatch.setenv("TDGBENCH_CACHE", str(tmp_path))
    first = _r_files.read_r(path)
    with monkeypatch.context() as patch:
        patch.delattr(_r_files, "_parsed")
        pd.testing.assert_frame_equal(_r_files.read_r(path), first)
    [cached] = tmp_path.glob("built/*")
    cached.write_bytes(cached.read_bytes()[:100])
    pd.testing.assert_frame_equal(_r_files.read_r(path), first)
