"""The search for one method on one data set: which settings each trial gets, given the scores of the earlier ones.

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


class Search:
    def __init__(
        self, method: MethodEntry, tasks: Sequence[Task], fixed: dict[str, Any], name: str, *, readouts: bool = True
    ) -> None:
        """Without `readouts`, a setting that needs no refit is drawn as any other is."""
        self.name = name
        self.start, kinds = method.defaults(tasks[0]) | fixed, {None, *(task.kind for task in tasks)}
        free = [s for s in method.settings if s.space and s.only in kinds and s.name not in fixed]
        self.space = {s.name: _distribution(s, tasks[0]) for s in free if s.refit or not readouts}
        # The default comes first, so it wins a tie.
        grid = {
            s.name: list(dict.fromkeys([self.start[s.name], *s.space.values]))
            for s in free
            if s.space and s.name not in self.space
        }
        if math.prod(map(len, grid.values())) > MAX_READOUTS:
            raise TdgError(f"{method.name}: the settings with refit=False have over {MAX_READOUTS} combinations")
        self.readouts = tuple(dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values()) if grid)
        self.trials: list[dict[str, Any]] = []
        self.scores: list[float | None] = []  # None for a failed trial

    @property
    def best(self) -> int | None:
        """The number of the best trial; of several, the earliest."""
        scored = [(score, number) for number, score in enumerate(self.scores) if score is not None]
        return min(scored)[1] if scored else None

    def propose(self) -> dict[str, Any] | None:
        """The next trial's settings, the first being the defaults. None if the space holds nothing new."""
        for attempt in range(REDRAWS):
            settings = self._redraw(attempt) if self.trials else self.start
            if settings not in self.trials:
                self.trials.append(settings)
                return settings
        return None

    def _redraw(self, attempt: int) -> dict[str, Any]:
        seed = derived_seed(len(self.trials), f"{self.name} {attempt}")
        count = min(len(self.space), max(2, math.ceil(REDRAWN_SHARE * len(self.space))))
        redrawn = {name: self.space[name] for name in random.Random(seed).sample(list(self.space), count)}

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=ROUND))
        for settings, score in zip(self.trials, self.scores, strict=False):
            if score is not None:
                inside = {name: own for name, own in redrawn.items() if _holds(own, settings[name])}
                params = {name: settings[name] for name in inside}
                study.add_trial(optuna.trial.create_trial(params=params, distributions=inside, value=score))
        drawn = {name: _rounded(value, redrawn[name]) for name, value in study.ask(redrawn).params.items()}
        return self.trials[self.best or 0] | drawn


def _distribution(setting: Setting, task: Task) -> BaseDistribution:
    """A range is searched as given. It holds whole numbers if the setting does or, where that has no type, its ends."""
    assert setting.space
    default, (kind, values) = setting.default_for(task), (setting.space.kind, setting.space.values)
    if kind == "choice":
        return CategoricalDistribution(list(dict.fromkeys([*map(setting.checked, values), default])))
    if setting.type in ("bool", "str") or (kind == "around" and not isinstance(default, int | float)):
        raise TdgError(f"setting {setting.name!r}: a range needs numbers, and its default is {default!r}; use choice")
    (low, high), log = sorted(value * default if kind == "around" else value for value in values), kind != "linear"
    if log and low <= 0:
        raise TdgError(f"setting {setting.name!r}: a range on a log scale needs positive numbers; use linear_range")
    if setting.type == "float" or (setting.type == "json" and not isinstance(low + high, int)):
        return FloatDistribution(low, high, log=log)
    if math.ceil(low) > high:
        raise TdgError(f"setting {setting.name!r} takes whole numbers, and there is none from {low:g} to {high:g}")
    return IntDistribution(math.ceil(low), math.floor(high), log=log)


def _holds(distribution: BaseDistribution, value: Any) -> bool:
    if not isinstance(distribution, FloatDistribution | IntDistribution):
        return True
    return isinstance(value, int | float) and distribution.low <= value <= distribution.high


def _rounded(value: Any, distribution: BaseDistribution) -> Any:
    """Three digits are all that a search can tell apart, and all that a reader wants."""
    if isinstance(distribution, FloatDistribution):
        return min(max(float(f"{value:.3g}"), distribution.low), distribution.high)
    return value
