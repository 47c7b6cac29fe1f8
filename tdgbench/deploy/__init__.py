"""Users' own tables: compare methods on one, save a model of it, and score new rows."""

from tdgbench.deploy.backtesting import Backtest, backtest
from tdgbench.deploy.models import Model, load_model
from tdgbench.deploy.prediction import predict
from tdgbench.deploy.training import fit

__all__ = ["Backtest", "Model", "backtest", "fit", "load_model", "predict"]
