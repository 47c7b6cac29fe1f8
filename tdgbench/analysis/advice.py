"""What a backtest's scores advise: which method to deploy, what to expect of it, and how often to retrain it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tdgbench.analysis.score_table import Board, Entry
from tdgbench.metrics import Metric
from tdgbench.stats.recommendation import Priors, Recommendation, behind, choose, next_period

WORTH_RETRAINING = 0.05  # of the error
SURE = 1.64  # standard errors


@dataclass(frozen=True, eq=False)
class Advice:
    choice: Recommendation
    chosen: Entry
    expected: tuple[float, float] | None  # the range of the next period's score; None from one tested period
    ageing: dict[int, float]  # by a model's age in periods: its further error, as a share of a fresh one's
    doubts: dict[int, float]  # the standard error of each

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
        """In periods: the first costly age, if age clearly costs; one after all, if it clearly does not. Else None."""
        for age, cost in self.ageing.items():
            later = [own for other, own in self.ageing.items() if other > age]
            if cost > max(WORTH_RETRAINING, SURE * self.doubts[age]) and all(own > WORTH_RETRAINING for own in later):
                first = next(other for other, own in self.ageing.items() if own > WORTH_RETRAINING)
                return 1 + max((other for other in self.ageing if other < first), default=0)
        harmless = all(cost + self.doubts[age] <= WORTH_RETRAINING for age, cost in self.ageing.items())
        return 1 + max(self.ageing) if self.ageing and harmless else None


def advise(board: Board, older: Sequence[Entry], simplest_first: Sequence[str], priors: Priors) -> Advice | None:
    """None if no method finished on every tested period. `board` has the judged horizon, and `older` any others."""
    targets, cells = {record.target for record in board.records}, {entry.row: entry for entry in board.entries}
    in_order = [cells[name] for name in dict.fromkeys([*simplest_first, *cells]) if name in cells]
    complete = [entry for entry in in_order if entry.seeds and {record.target for record in entry.records} == targets]
    if not complete or not (shared := set.intersection(*({r.target for r in entry.scored} for entry in complete))):
        return None
    errors = {entry.row: _errors(entry.on_targets(shared)) for entry in complete}
    choice = choose(errors, rows := max(1, fmean(record.rows for record in complete[0].scored)), priors)
    chosen = cells[choice.method]
    return Advice(
        choice, chosen, expected_range(chosen.values.mean(axis=0), chosen.metric), *_ageing(chosen, older, rows)
    )


def _errors(entry: Entry) -> np.ndarray:
    """(periods,) distances from a perfect score or, where a metric names none, losses."""
    perfect, scores = entry.metric.perfect_score, entry.values.mean(axis=0) if entry.seeds else np.empty(0)
    return -scores if perfect is None else np.abs(scores - perfect)


def expected_range(scores: np.ndarray, metric: Metric) -> tuple[float, float] | None:
    """Of the next period's score, from those of earlier ones."""
    if (span := next_period(scores)) is None:
        return None
    lowest = {"lower": metric.perfect_score, "higher": 0 if metric.perfect == 1 else None}.get(metric.direction)
    highest = metric.perfect if metric.direction == "higher" else 100 if metric.unit == "%" else None
    low, high = np.clip(span, -np.inf if lowest is None else lowest, highest)
    return float(low), float(high)


def _ageing(fresh: Entry, cells: Sequence[Entry], rows: float) -> tuple[dict[int, float], dict[int, float]]:
    """Each older model is compared with the fresh one on the same periods."""
    costs, doubts = {}, {}
    for older in sorted((cell for cell in cells if cell.row == fresh.row), key=lambda cell: cell.first.horizon):
        shared = {r.target for r in older.scored} & {r.target for r in fresh.scored}
        if (age := older.first.horizon - fresh.first.horizon) > 0 and shared:
            own, other = (_errors(cell.on_targets(shared)) for cell in (older, fresh))
            costs[age], doubts[age] = _share(float(own.mean()), float(other.mean())), behind(own, other, rows)[1]
    return costs, doubts


def _share(error: float, other: float) -> float:
    return (error - other) / (abs(other) or abs(error) or 1)
