"""The step that gives rows their series' history.

The memory walks through the sources once. A training row is recalled when the memory stands as many periods before
it as the rows that the fit will predict are after the origin. What the memory holds at the end is the fitted step.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain, Task
from tdgbench.features.history.anchoring import inputs_lead
from tdgbench.features.history.batch import Batch
from tdgbench.features.history.effects import Effects
from tdgbench.features.history.horizons import HORIZONS, reach_for  # noqa: F401
from tdgbench.features.history.names import SCALE, SMOOTHED
from tdgbench.features.history.series import Series, series_in
from tdgbench.features.history.shares import Shares
from tdgbench.features.history.values import FORECASTS, Values
from tdgbench.features.steps import Fitted, Sources, Step, flat

FEWEST_SOURCES = 4  # that are left when the first ones, which have no history, are dropped

Recalled = dict[str, np.ndarray]  # by column
_UNUSUAL = "unusual inputs"  # the key of several columns at once


@dataclass(frozen=True, eq=False)
class History(Step):
    series: Series
    values: Values | None  # the memory, for one kind of task or the other
    shares: Shares | None
    names: tuple[str, ...] = ()  # of the columns that it adds
    dropped: tuple[int, ...] = ()
    # The mean and deviation of y. Without them, a value is anchored: taken from its smoothed forecast, in its scale.
    standard: tuple[float, float] | None = None

    @property
    def memory(self) -> Values | Shares:
        memory = self.values or self.shares
        assert memory
        return memory

    @property
    def is_anchored(self) -> bool:
        return not self.standard

    def task(self, task: Task) -> Task:
        kept = (column for index, column in enumerate(task.columns) if index not in self.dropped)
        unusual = (f"{task.columns[index].name}, less its usual value" for index in self.series.inputs)
        task = task.with_columns([*kept, *(Column(name, role="history") for name in (*self.names, *unusual))])
        return replace(task, is_anchored=self.is_anchored)

    def apply(self, rows: Domain) -> Domain:
        return self.joined(rows, self.recalled(self.series.batch(rows)))

    def restored(self, prediction: np.ndarray, rows: Domain) -> np.ndarray:
        return prediction.astype(np.float64) * rows.scale + rows.shift if self.values else prediction

    def recalled(self, batch: Batch) -> Recalled:
        return self.memory.recall(batch) | {_UNUSUAL: self.memory.effects.unusual(batch)}

    def joined(self, rows: Domain, recalled: Recalled) -> Domain:
        if self.values:
            shift, scale = self.standard or (recalled[SMOOTHED], recalled[SCALE])
            rows = replace(rows, y=((rows.y - shift) / scale).astype(np.float32), shift=shift, scale=scale)
            guesses = {name: recalled[name] for name in FORECASTS} | {"zero": np.zeros(len(rows.y))}
            recalled = recalled | {name: (own - shift) / scale for name, own in guesses.items()}
            recalled[SCALE] = np.log(recalled[SCALE])
        kept = np.delete(flat(rows), self.dropped, axis=1)
        return replace(rows, x=np.column_stack([kept, *(recalled[name] for name in self.names), recalled[_UNUSUAL]]))


def fit_history(sources: Sources, task: Task, reach: int) -> Fitted:
    series = series_in(sources, task)
    y, size = np.concatenate([domain.y for domain in sources]), (len(series.keys) + 1, series.periods.season or 1)
    effects = Effects.blank(
        size[0], math.prod(series.slots.values()), len(series.inputs), series.switches, bool(y.min() >= 0)
    )
    if task.is_classification:
        step = History(series, None, Shares.blank(*size, effects, y))
    else:
        step = History(series, Values.blank(*size, effects, y), None)
    recalled, surprises = _walk(step, sources, reach)

    first, names = max(0, min(reach, len(sources) - FEWEST_SOURCES)), list(recalled[0])[:-1]
    if step.values and inputs_lead(sources[first:], task, series, [own[SMOOTHED] for own in recalled[first:]]):
        step, first = replace(step, standard=(float(y.mean()), float(y.std() or 1))), 0
    elif step.values:  # the smoothed forecast is then 0, and the place of a real 0 is worth knowing
        names[names.index(SMOOTHED)] = "zero"
    # An id with one row a period says nothing that its history does not, and trees would learn it by heart.
    ids = [index for index, codes in series.codes.items() if len(codes) == len(series.keys) and not series.several_rows]
    step = replace(step, names=tuple(names), dropped=tuple(ids) if step.is_anchored else ())
    done: list[Domain] = []
    for domain, surprising in zip(sources[first:], surprises[first:], strict=True):
        rows = step.joined(domain, recalled.pop(first))
        # The smoothing now knows what closing does, or has moved to the new level. A method that learnt the same from
        # these rows would count it twice.
        if step.is_anchored and surprising.any() and len(done) > 1:
            rows = rows.subset(~surprising)
        done += [rows] * bool(len(rows.y))
    return step, done


def _walk(step: History, sources: Sources, reach: int) -> tuple[list[Recalled], list[np.ndarray]]:
    """Teaches the step's memory all the sources. Returns what it recalled of each on the way, and its surprises."""
    batches, horizons = list(map(step.series.batch, sources)), np.array(HORIZONS[reach])
    recalled, surprises = [step.recalled(batch) for batch in batches[:reach]], []
    for origin, domain in enumerate(sources):
        surprises.append(step.memory.learn(batches[origin], domain.y))
        for target, batch in enumerate(batches[origin + reach : origin + horizons[-1] + 1], origin + reach):
            if target == len(recalled):
                recalled.append({name: np.empty((len(batch.series), *a.shape[1:])) for name, a in recalled[0].items()})
            if (own := horizons[(batch.series + target) % len(horizons)].clip(max=target) == target - origin).any():
                for name, values in step.recalled(batch.subset(own)).items():
                    recalled[target][name][own] = values
    return recalled, surprises
