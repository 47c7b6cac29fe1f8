from dataclasses import dataclass
from typing import Literal

import pytest

from tdgbench import TdgError, setting
from tdgbench.core.settings import describe_settings


@dataclass(frozen=True)
class Config:
    steps: int = setting(10, "updates")
    share: float = setting(0.5, "a share", limits=(0, 1))
    solver: Literal["euler", "milstein"] = "euler"
    exact: bool = False
    widths: tuple[int, ...] = (8, 8)


SETTINGS = {described.name: described for described in describe_settings(Config)}


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("steps", "1e3", 1000),
        ("share", ".25", 0.25),
        ("share", 1, 1.0),
        ("exact", "True", True),
        ("widths", "[4]", (4,)),
    ],
)
def test_typed_text_takes_the_settings_type(name, typed, value):
    assert repr(SETTINGS[name].checked(typed)) == repr(value)


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("steps", "2.5", "whole number"),
        ("steps", "0", "at least 1"),
        ("share", "nan", "must be a number"),
        ("share", "2", "between 0 and 1"),
        ("solver", "milstien", "did you mean 'milstein'"),
        ("exact", "maybe", "true or false"),
    ],
)
def test_a_bad_value_is_refused_with_what_is_wanted(name, typed, message):
    with pytest.raises(TdgError, match=message):
        SETTINGS[name].checked(typed)
