"""What a backtest's scores advise: which method to deploy, what to expect of it, and how often to retrain it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tdgbench.analysis.score_table import Board, Entry
from tdgbench.stats.recommendation import Priors, Recommendation, choose, next_period

WORTH_RETRAINING = 0.05  # of the error


@dataclass(frozen=True, eq=False)
class Advice:
    choice: Recommendation
    chosen: Entry
    expected: tuple[float, float] | None  # the range of the next period's score; None from one tested period
    ageing: dict[int, float]  # by a model's age in periods: its further error, as a share of a fresh one's

    def excess_over(self, method: str) -> float:
        """How much more error the chosen method had, as a share of that one's."""
        return _share(self.choice.errors[self.choice.method], self.choice.errors[method])

    def best_of(self, methods: Sequence[str]) -> str | None:
        """The one with the least error, among those that have a result."""
        return min(
            (name for name in methods if name in self.choice.errors), key=self.choice.errors.__getitem__, default=None
        )

    @property
    def retrain_every(self) -> int | None:
        """In periods; None if no tested age cost enough to matter."""
        costly = next((age for age, cost in self.ageing.items() if cost > WORTH_RETRAINING), None)
        return costly and 1 + max((age for age in self.ageing if age < costly), default=0)


def advise(board: Board, older: Sequence[Entry], simplest_first: Sequence[str], priors: Priors) -> Advice | None:
    """None if no method finished on every tested period. `board` has the shortest horizon, and `older` any others."""
    targets, cells = {record.target for record in board.records}, {entry.row: entry for entry in board.entries}
    in_order = [cells[name] for name in dict.fromkeys([*simplest_first, *cells]) if name in cells]
    complete = [entry for entry in in_order if entry.seeds and {record.target for record in entry.records} == targets]
    if not complete or not (shared := set.intersection(*({r.target for r in entry.scored} for entry in complete))):
        return None
    errors = {entry.row: _errors(entry.on_targets(shared)) for entry in complete}
    choice = choose(errors, max(1, fmean(record.rows for record in complete[0].scored)), priors)
    chosen = cells[choice.method]
    return Advice(choice, chosen, _expected(chosen), _ageing(chosen, older))


def _errors(entry: Entry) -> np.ndarray:
    """(periods,) distances from a perfect score or, where a metric names none, losses."""
    perfect, scores = entry.metric.perfect_score, entry.values.mean(axis=0) if entry.seeds else np.empty(0)
    return -scores if perfect is None else np.abs(scores - perfect)


def _expected(entry: Entry) -> tuple[float, float] | None:
    if (span := next_period(entry.values.mean(axis=0))) is None:
        return None
    metric = entry.metric
    lowest = {"lower": metric.perfect_score, "higher": 0 if metric.perfect == 1 else None}.get(metric.direction)
    highest = metric.perfect if metric.direction == "higher" else 100 if metric.unit == "%" else None
    low, high = np.clip(span, -np.inf if lowest is None else lowest, highest)
    return float(low), float(high)


def _ageing(fresh: Entry, cells: Sequence[Entry]) -> dict[int, float]:
    """Each older model is compared with the fresh one on the same periods."""
    costs = {}
    for older in (cell for cell in cells if cell.row == fresh.row and cell.first.horizon > fresh.first.horizon):
        if shared := {r.target for r in older.scored} & {r.target for r in fresh.scored}:
            errors = (float(_errors(cell.on_targets(shared)).mean()) for cell in (older, fresh))
            costs[older.first.horizon - fresh.first.horizon] = _share(*errors)
    return dict(sorted(costs.items()))


def _share(error: float, other: float) -> float:
    return (error - other) / (abs(other) or abs(error) or 1)
