"""TunedTrees: LightGBM that chooses its size, memory, use of time and length by validation in time."""

from .method import TunedTrees, TunedTreesConfig

__all__ = ["TunedTrees", "TunedTreesConfig"]
