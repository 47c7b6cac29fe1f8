"""TrendTrees (ours): trees that can follow a level, a trend and a cycle past the last source."""

from .method import TrendTrees, TrendTreesConfig

__all__ = ["TrendTrees", "TrendTreesConfig"]
