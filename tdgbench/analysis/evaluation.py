"""How a saved model did on new periods, and whether that calls for retraining."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from tdgbench.metrics import Metric
from tdgbench.stats.calibration import Threshold
from tdgbench.wording import some

LEVEL = 0.9  # of the intervals
LOW_COVERAGE, COVERED_ROWS = 0.7, 30
WORSE = 0.1  # the least excess over the expected error, or over a naive rule's, that matters
SURE = 2.0  # standard errors of a period's score
RECENT = 3  # periods


@dataclass(frozen=True)
class PeriodScore:
    """None stands for what is undefined or unknown."""

    period: str
    ahead: int  # periods after the last one that the model was trained on
    rows: int
    score: float | None
    standard_error: float  # of the score, from the rows alone
    expected: float | None
    expected_range: tuple[float, float] | None  # it should hold the score in four periods of five
    naive: dict[str, float | None]  # by rule: its score, with no more to go by than the model had
    naive_standard_errors: dict[str, float]  # of its difference from the model's
    coverage: float | None  # the share of the rows inside their intervals


@dataclass(frozen=True)
class EntityScore:
    name: str
    rows: int
    share: float  # of all the error
    error: float  # the mean absolute error, or the share of wrong classes
    actual: float | None  # the mean of the values, and of their predictions
    predicted: float | None


@dataclass(frozen=True)
class Findings:
    method: str
    target: str
    metric: str
    trained_to: str  # the last period
    retrain: bool
    reasons: list[str]  # for retraining
    periods: list[PeriodScore]
    entities: list[EntityScore]  # those with the most error
    drift: dict[str, float]  # each input's shift, greatest first
    target_drift: float | None
    importance: dict[str, float]  # the model's
    positive: str | None
    threshold: Threshold | None  # the model's, with its precision and recall on the new rows
    has_history: bool
    left_out: int  # rows of periods that the model was trained on
    notes: list[str]
    warnings: list[str]


def reasons_to_retrain(periods: Sequence[PeriodScore], metric: Metric) -> list[str]:
    """From the newest period alone, or else from the last few together."""
    scored = [period for period in periods if period.score is not None]
    return (list(_faults(scored[-1:], metric)) or list(_faults(scored[-RECENT:], metric))) if scored else []


def _faults(periods: Sequence[PeriodScore], metric: Metric) -> Iterator[str]:
    def error(scores: Sequence[float | None]) -> float:
        """The mean distance from a perfect score; NaN, which no comparison passes, if one is unknown."""
        perfect, known = metric.perfect_score, [float("nan") if own is None else own for own in scores]
        return fmean(-own if perfect is None else abs(own - perfect) for own in known)

    def is_clearly_above(other: float, standard_errors: Sequence[float]) -> bool:
        return own - other > max(WORSE * abs(other), SURE * math.hypot(*standard_errors) / len(periods))

    own, when = error([period.score for period in periods]), some(period.period for period in periods)
    expected = error([period.expected for period in periods])
    worst = fmean(max(error([end]) for end in period.expected_range or [period.expected]) for period in periods)
    # The expected score has its own chance, as a mean of a few such periods.
    chance = [period.standard_error * (1 + len(periods) / RECENT) ** 0.5 for period in periods]
    if is_clearly_above(expected, chance) and own > worst:
        excess = f"{(own - expected) / abs(expected):.0%} more" if expected else "more"
        yield f"in {when} it had {excess} error than expected, which is beyond the usual range"
    rules = {name: error([period.naive[name] for period in periods]) for name in periods[0].naive}
    if beaten := [n for n in rules if is_clearly_above(rules[n], [p.naive_standard_errors[n] for p in periods])]:
        yield f"in {when} the naive rule {min(beaten, key=rules.__getitem__)} had clearly less error"
    rows = sum(period.rows for period in periods)
    covered = sum(period.rows * (1 if period.coverage is None else period.coverage) for period in periods) / rows
    if rows >= COVERED_ROWS and covered < LOW_COVERAGE:
        yield f"in {when} its {LEVEL:.0%} intervals held only {covered:.0%} of the rows"
