import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import TdgError
from tdgbench.core.protocols import Protocol


def targets(name, domains, folds=None):
    return [forecast.target for forecast in Protocol.given(name, folds).forecasts("d", domains)]


def test_each_protocol_tests_on_its_own_domains():
    assert [targets(name, 10) for name in ("paper", "validation", "rolling")] == [[9], [8], [7, 8, 9]]
    assert targets("rolling", 4) == [2, 3]
    assert targets("validation", 12, 4) == [4, 5, 6, 7]


def test_six_folds_at_three_horizons_are_eighteen_forecasts_from_eight_origins():
    forecasts = Protocol.given("rolling", 6, "3, 1,2").forecasts("d", 16)
    assert (len(set(forecasts)), sorted({forecast.origin for forecast in forecasts})) == (18, list(range(7, 15)))


@given(st.integers(1, 6), st.integers(3, 20))
def test_validation_stays_clear_of_the_final_test(folds, spare):
    assert max(targets("validation", folds + spare, folds)) < min(targets("rolling", folds + spare, folds))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("paper", 2), "--protocol rolling"),
        (("rolling", 0), "--folds must be at least 1"),
        (("rolling", 3, "1,x"), "not 'x'"),
        (("rolling", 3, 1.5), "whole number"),
        (("rolling", 3, []), "at least one horizon"),
        (("validation", 5), "too few for the validation protocol with 5 folds"),
    ],
)
def test_an_impossible_test_is_refused(arguments, message):
    with pytest.raises(TdgError, match=message):
        Protocol.given(*arguments).forecasts("d", 6)
