"""A benchmark suite for temporal domain generalization: train on past periods, predict a future one."""

from tdgbench.catalog.downloads import DataFile
from tdgbench.catalog.inventory import fetch
from tdgbench.catalog.inventory import inventory as list  # noqa: F401
from tdgbench.catalog.recipes import Recipe
from tdgbench.catalog.registry import load_dataset
from tdgbench.contract import Contract, check_method
from tdgbench.core.data import Backbone, Dataset, Domain, Task, domains_by_period
from tdgbench.core.method import Method, State
from tdgbench.core.seeding import derived_seed
from tdgbench.core.settings import Config, around, choice, linear_range, log_range, setting
from tdgbench.core.sklearn_method import from_sklearn
from tdgbench.core.stages import Arrays
from tdgbench.errors import DataUnavailable, TdgError
from tdgbench.experiments.benchmark import Results, run
from tdgbench.experiments.gate import Check, check
from tdgbench.experiments.records import Record
from tdgbench.experiments.studies import study
from tdgbench.experiments.tuning import Tuning, tune
from tdgbench.reports import Report, report

__all__ = [
    "Arrays",
    "Backbone",
    "Check",
    "Config",
    "Contract",
    "DataFile",
    "DataUnavailable",
    "Dataset",
    "Domain",
    "Method",
    "Recipe",
    "Record",
    "Report",
    "Results",
    "State",
    "Task",
    "TdgError",
    "Tuning",
    "around",
    "check",
    "check_method",
    "choice",
    "derived_seed",
    "domains_by_period",
    "fetch",
    "from_sklearn",
    "linear_range",
    "load_dataset",
    "log_range",
    "report",
    "run",
    "setting",
    "study",
    "tune",
]  # `list` is left out, so that a star import does not hide the built-in
