"""Users' own tables: compare methods on one, save a model of it, and score new rows."""

from tdgbench.tables.backtesting import Backtest, backtest
from tdgbench.tables.models import Model, load_model
from tdgbench.tables.prediction import predict
from tdgbench.tables.training import fit

__all__ = ["Backtest", "Model", "backtest", "fit", "load_model", "predict"]
