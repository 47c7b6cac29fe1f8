"""The backbones and the training loop that neural methods share. Importing this loads torch."""

from tdgbench.nn.backbones import Convolutions, Extractor, Predictor, StackedLinear, StackedMLP, dense_layers, head, mlp
from tdgbench.nn.layers import evaluating, normalisation
from tdgbench.nn.network_method import NetworkMethod, in_chunks, load_weights, weights_of
from tdgbench.nn.training import (
    Rows,
    TrainingConfig,
    batch_from_each,
    batches,
    minimise,
    pooled,
    task_loss,
    train_supervised,
)

__all__ = [
    "Convolutions",
    "Extractor",
    "NetworkMethod",
    "Predictor",
    "Rows",
    "StackedLinear",
    "StackedMLP",
    "TrainingConfig",
    "batch_from_each",
    "batches",
    "dense_layers",
    "evaluating",
    "head",
    "in_chunks",
    "load_weights",
    "minimise",
    "mlp",
    "normalisation",
    "pooled",
    "task_loss",
    "train_supervised",
    "weights_of",
]
