"""Each series' history as inputs, as of an origin. docs/explanation/history.md describes the columns."""

from tdgbench.features.history.names import LAST_SEASON, LAST_VALUE, SMOOTHED

__all__ = ["LAST_SEASON", "LAST_VALUE", "SMOOTHED"]
