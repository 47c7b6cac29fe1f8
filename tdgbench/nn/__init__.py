"""The backbones and the training loop that neural methods share. Importing this loads torch."""

from tdgbench.nn.adam import Adam
from tdgbench.nn.backbones import Convolutions, Extractor, Predictor, StackedLinear, StackedMLP, dense_layers, head, mlp
from tdgbench.nn.layers import evaluating, normalisation, refit_statistics
from tdgbench.nn.losses import Loss, LossConfig, absolute_loss, task_loss, training_loss
from tdgbench.nn.network_method import NetworkMethod, in_chunks, load_weights, weights_of
from tdgbench.nn.training import (
    Rows,
    TrainingConfig,
    batch_from_each,
    batches,
    descend,
    minimise,
    pooled,
    train_supervised,
)

__all__ = [
    "Adam",
    "Convolutions",
    "Extractor",
    "Loss",
    "LossConfig",
    "NetworkMethod",
    "Predictor",
    "Rows",
    "StackedLinear",
    "StackedMLP",
    "TrainingConfig",
    "absolute_loss",
    "batch_from_each",
    "batches",
    "dense_layers",
    "descend",
    "evaluating",
    "head",
    "in_chunks",
    "load_weights",
    "minimise",
    "mlp",
    "normalisation",
    "pooled",
    "refit_statistics",
    "task_loss",
    "train_supervised",
    "training_loss",
    "weights_of",
]
