"""The floor and the cap of a prediction, and thin periods."""

from dataclasses import replace

import numpy as np
import pytest

from tdgbench import Dataset, Domain, Task, TdgError
from tdgbench.features.target import guess_limits
from tdgbench.features.thin_period import is_thin
from tests.toys import make_split

RNG = np.random.default_rng(0)
PERIODS = np.repeat(np.arange(20), 60)
LIST_PRICE = np.where(PERIODS < 12, 100.0, 110.0)
DISCOUNTS = np.where(RNG.random(len(PERIODS)) < 0.3, RNG.uniform(0.5, 1, len(PERIODS)), 1)
CATALOGUE = np.tile(np.minimum(np.arange(60.0), 40), 20)


@pytest.mark.parametrize(
    "y",
    [LIST_PRICE, LIST_PRICE * DISCOUNTS, CATALOGUE, CATALOGUE * LIST_PRICE, np.full(1200, 7.0), RNG.random(1200)],
    ids=["a list price", "with discounts", "a catalogue", "a catalogue that rose", "one value", "no pile"],
)
def test_a_price_list_has_no_cap(y):
    assert guess_limits(y, PERIODS) == (0, np.inf)


@pytest.mark.parametrize("periods", [PERIODS, np.arange(1200)], ids=["many rows a period", "one row a period"])
@pytest.mark.parametrize("mean", [90, np.linspace(20, 110, 1200)], ids=["steady", "rising"])
def test_a_share_that_piles_up_at_100_has_that_cap(periods, mean):
    y = np.random.default_rng(1).normal(mean, 10, 1200).clip(0, 100).round(2)
    assert guess_limits(y, periods) == (0, 100)
    assert guess_limits(y - 200, periods) == (-np.inf, -100)


def test_given_limits_are_used_with_no_guess():
    data = Dataset("d", [Domain(np.zeros((2, 1)), np.array([1.0, 3]), t) for t in range(2)], Task("regression", (1,)))

    def restored(limits):
        return make_split(replace(data, limits=limits), 0, [1]).restored(1, [np.array([-50.0, 50])]).tolist()

    assert restored(None) == [0, 52]
    assert restored((-np.inf, np.inf)) == [-48, 52]
    assert restored((1.5, 2.5)) == [1.5, 2.5]
    with pytest.raises(TdgError, match="a floor and a cap"):
        restored((3, 1))


def test_a_period_is_thin_with_under_a_quarter_of_the_rows_of_those_before_it():
    sizes = [5, 100, 100, 24, 100, 100, 25, 100, 24]
    assert [index for index in range(len(sizes)) if is_thin(sizes, index)] == [3, 8]
    assert is_thin(sizes)
    assert not is_thin([100, 100, 1])
