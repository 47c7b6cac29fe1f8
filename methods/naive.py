"""The naive rules: same as last period, and same as a season ago. A forecast that does not beat both is worth nothing.

Hyndman and Athanasopoulos, "Forecasting: Principles and Practice".
"""

from tdgbench import LAST_SEASON, LAST_VALUE

from ._recalled import Recalled


class LastValue(Recalled):
    name = "last-value"
    label = "LastValue"
    group = "forecasters"
    order = 5
    column = LAST_VALUE


class LastSeason(Recalled):
    name = "last-season"
    label = "LastSeason"
    group = "forecasters"
    order = 6
    column = LAST_SEASON
