"""Users' own tables: compare methods on one, save a model of it, score new rows, and keep the model in service."""

from tdgbench.deploy.backtesting import Backtest, backtest
from tdgbench.deploy.evaluation import Evaluation, evaluate
from tdgbench.deploy.models import Model, load_model
from tdgbench.deploy.prediction import predict
from tdgbench.deploy.training import fit
from tdgbench.deploy.updating import update

__all__ = ["Backtest", "Evaluation", "Model", "backtest", "evaluate", "fit", "load_model", "predict", "update"]
