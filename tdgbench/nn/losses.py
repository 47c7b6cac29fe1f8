"""The losses on labels, and the setting that picks the one which suits the metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from torch import Tensor
from torch.nn import functional

from tdgbench.core.data import Task
from tdgbench.core.settings import Config, setting

Loss = Callable[[Tensor, Tensor], Tensor]  # from (*y.shape, outputs) outputs and the labels y to a mean


@dataclass(frozen=True)
class LossConfig(Config):
    """A further base for a method's settings, which `training_loss` reads."""

    loss: Literal["metric", "paper"] = setting(
        "metric",
        "absolute error for mae and squared error for other metrics, or the paper's loss for all",
        only="regression",
        formerly="paper",
    )


def task_loss(outputs: Tensor, y: Tensor) -> Tensor:
    """Mean cross-entropy for class indices, or squared error for values. `outputs` is `(*y.shape, outputs)`.

    Example:
        >>> task_loss(torch.tensor([[1.0], [5.0]]), torch.zeros(2)).item()
        13.0
    """
    if y.is_floating_point():
        return functional.mse_loss(outputs.squeeze(-1), y)
    return functional.cross_entropy(outputs.flatten(0, -2), y.flatten())


def absolute_loss(outputs: Tensor, y: Tensor) -> Tensor:
    """Mean absolute error. `outputs` is `(*y.shape, 1)`.

    Example:
        >>> absolute_loss(torch.tensor([[1.0], [5.0]]), torch.zeros(2)).item()
        3.0
    """
    return functional.l1_loss(outputs.squeeze(-1), y)


def training_loss(config: object, task: Task, paper: Loss = task_loss) -> Loss:
    """Cross-entropy for classes. For values, the metric's loss, unless `config` asks for the `paper`'s.

    Example:
        >>> training_loss(LossConfig(), tdgbench.Task("regression", (1,))) is absolute_loss
        True
    """
    if task.is_classification:
        return task_loss
    if isinstance(config, LossConfig) and config.loss == "paper":
        return paper
    return absolute_loss if task.metric == "mae" else task_loss
