"""Users' own tables: inspect one, compare methods on it, save a model of it, and keep the model in service."""

from tdgbench.deploy.backtesting import Backtest, backtest
from tdgbench.deploy.evaluation import Evaluation
from tdgbench.deploy.fitting import fit
from tdgbench.deploy.inspecting import inspect
from tdgbench.deploy.models import Model, load_model
from tdgbench.deploy.service import evaluate, predict, update

__all__ = [
    "Backtest",
    "Evaluation",
    "Model",
    "backtest",
    "evaluate",
    "fit",
    "inspect",
    "load_model",
    "predict",
    "update",
]
