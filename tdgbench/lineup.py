"""The parts that built-in methods play in experiments, reports and advice. The layers below name no method."""

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.registry import Methods, Registry
from tdgbench.stats.recommendation import Priors

TABLE1_METHODS = "baselines,ctot"
ORACLE_LEARNERS = "last-domain,inc-finetune"
TREE_ORACLE = "recent-trees"  # a further learner, where it is among the methods

CONSTANT = "constant"
TIMELESS = "boosted-trees"
TIME_YARDSTICK = "offline"  # training times are given as multiples of its own
USUAL_BASELINE = "inc-finetune"  # of error ratios
SUITE_BASELINE = "recent-trees"  # of those on the drift suite
PUBLISHED_GROUPS = ("rivals", "ctot")

# A backtest
QUICK_METHODS = (CONSTANT, TIMELESS, "recent-trees", "trend-trees")
BACKTEST_METHODS = (*QUICK_METHODS, "blend")
SIMPLEST_FIRST = (*QUICK_METHODS, "offline", "last-domain", "inc-finetune", "ctot-plus", "blend")  # then all others
PRIORS = Priors({"blend": 0.0, "trend-trees": 0.07, "recent-trees": 0.07, TIMELESS: 0.15}, 0.12, CONSTANT)
DESCRIPTIONS = {
    CONSTANT: "one answer for every row",
    TIMELESS: "decision trees that ignore the time",
    "recent-trees": "decision trees that favour recent rows",
    "trend-trees": "decision trees that follow trends and cycles",
    "blend": "a mix of decision trees and neural networks",
}


def methods_or_usual(registry: Registry, wanted: Methods | None, usual: str = TABLE1_METHODS) -> list[MethodEntry]:
    """With none named, the `usual` ones and the user's own."""
    if wanted is None:
        wanted = [usual, *(name for name, entry in registry.methods.items() if entry.group == "own")]
    return registry.select_methods(wanted)
