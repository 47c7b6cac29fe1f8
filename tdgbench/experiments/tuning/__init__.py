"""The search for settings. Its results are stored by `tdgbench.store.tuned`."""

from tdgbench.experiments.tuning.search import DEFAULT_TRIALS, Tuning, tune

__all__ = ["DEFAULT_TRIALS", "Tuning", "tune"]
