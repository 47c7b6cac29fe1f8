"""Each series' history as inputs, as of an origin. docs/explanation/history.md describes the columns.

A forecaster (`values.py` or `classes.py`) has two methods: `learn` takes in one period, and `forecast` returns named
columns for later rows. `step.py` walks a forecaster through the sources, and adds those columns to x.
"""

from tdgbench.features.history.names import LAST_SEASON, LAST_VALUE, SMOOTHED

__all__ = ["LAST_SEASON", "LAST_VALUE", "SMOOTHED"]
