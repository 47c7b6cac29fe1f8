"""Which settings each trial of a search gets, given the scores of the earlier ones.

A dozen draws from a space of ten settings would nearly all be worse than the defaults. So each trial keeps the best
settings so far and lets Optuna redraw a few of them. Trials come in rounds that see only earlier rounds, which makes
the search the same however many workers there are, and however often it is interrupted.
"""

import itertools
import math
import random
from collections.abc import Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from tdgbench.catalog.entries import MethodEntry
from tdgbench.core.data import Task
from tdgbench.core.seeding import derived_seed
from tdgbench.core.settings import Setting
from tdgbench.errors import TdgError

ROUND = 4  # trials; the first round draws at random, and later ones from the sampler's model
REDRAWN_SHARE = 1 / 3
REDRAWS = 20  # attempts at settings that no earlier trial had
MAX_READOUTS = 256


class Proposer:
    """The settings of a search's trials so far, their losses, and the means to propose the next."""

    def __init__(
        self, method: MethodEntry, tasks: Sequence[Task], fixed: dict[str, Any], name: str, *, readouts: bool = True
    ) -> None:
        """`name` seeds the draws. Without `readouts`, a setting that needs no refit is drawn as any other is."""
        self.name = name
        self.fixed = fixed
        self.start = method.defaults(tasks[0]) | fixed
        self.space: dict[str, BaseDistribution] = {}
        self.trials: list[dict[str, Any]] = []
        self.losses: list[float | None] = []  # None for a failed trial

        kinds = {task.kind for task in tasks}
        grid = {}
        for setting in method.settings:
            has_effect = setting.only is None or setting.only in kinds
            if setting.space is None or setting.name in fixed or not has_effect:
                continue
            if setting.refit or not readouts:
                self.space[setting.name] = _distribution(setting, tasks[0])
            else:
                # The default comes first, so it wins a tie.
                grid[setting.name] = list(dict.fromkeys([self.start[setting.name], *setting.space.values]))
        if math.prod(len(values) for values in grid.values()) > MAX_READOUTS:
            raise TdgError(f"{method.name}: the settings with refit=False have over {MAX_READOUTS} combinations")
        combinations = itertools.product(*grid.values()) if grid else ()
        self.readouts = tuple(dict(zip(grid, values, strict=True)) for values in combinations)

    @property
    def best(self) -> int | None:
        """The number of the best trial, or of the earliest among equals. It is None if all failed."""
        scored = [(loss, number) for number, loss in enumerate(self.losses) if loss is not None]
        return min(scored)[1] if scored else None

    def propose(self) -> dict[str, Any] | None:
        """Return the next trial's settings, or None if the space holds nothing new. The first are the defaults."""
        for attempt in range(REDRAWS):
            settings = self._redraw(attempt) if self.trials else self.start
            if settings not in self.trials:
                self.trials.append(settings)
                return settings
        return None

    def _redraw(self, attempt: int) -> dict[str, Any]:
        """Return the best settings so far, with a few of them drawn anew."""
        seed = derived_seed(len(self.trials), f"{self.name} {attempt}")
        count = min(len(self.space), max(2, math.ceil(REDRAWN_SHARE * len(self.space))))
        redrawn = {name: self.space[name] for name in random.Random(seed).sample(list(self.space), count)}

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=ROUND))
        # The trials of the present round have no loss yet.
        for settings, loss in zip(self.trials, self.losses, strict=False):
            if loss is None:
                continue
            params = {name: settings[name] for name in redrawn if _holds(redrawn[name], settings[name])}
            distributions = {name: redrawn[name] for name in params}
            study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=loss))
        drawn = {name: _rounded(value, redrawn[name]) for name, value in study.ask(redrawn).params.items()}
        return self.trials[self.best or 0] | drawn


def _distribution(setting: Setting, task: Task) -> BaseDistribution:
    """Return a setting's space for Optuna.

    A range holds whole numbers if the setting does or, for a setting of no one type, if both its ends are whole.
    """
    assert setting.space
    kind = setting.space.kind
    default = setting.default_for(task)
    if kind == "choice":
        return CategoricalDistribution(list(dict.fromkeys([*map(setting.checked, setting.space.values), default])))
    if setting.type in ("bool", "str") or (kind == "around" and not isinstance(default, int | float)):
        raise TdgError(f"setting {setting.name!r}: a range needs numbers, and its default is {default!r}; use choice")
    low, high = setting.range_for(task)
    log = kind != "linear"
    if log and low <= 0:
        raise TdgError(f"setting {setting.name!r}: a range on a log scale needs positive numbers; use linear_range")
    has_whole_ends = isinstance(low, int) and isinstance(high, int)
    if setting.type == "float" or (setting.type == "json" and not has_whole_ends):
        return FloatDistribution(low, high, log=log)
    if math.ceil(low) > high:
        raise TdgError(f"setting {setting.name!r} takes whole numbers, and there is none from {low:g} to {high:g}")
    return IntDistribution(math.ceil(low), math.floor(high), log=log)


def _holds(distribution: BaseDistribution, value: Any) -> bool:
    """Return whether Optuna accepts the value. A default may lie outside its setting's range."""
    if not isinstance(distribution, FloatDistribution | IntDistribution):
        return True
    return isinstance(value, int | float) and distribution.low <= value <= distribution.high


def _rounded(value: Any, distribution: BaseDistribution) -> Any:
    """Return a drawn number with three digits, which are all that a search can tell apart."""
    if isinstance(distribution, FloatDistribution):
        return min(max(float(f"{value:.3g}"), distribution.low), distribution.high)
    return value
