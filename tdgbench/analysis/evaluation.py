"""How a saved model did on new periods, and whether that calls for retraining."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tdgbench.analysis.advice import errors_of, expected_range
from tdgbench.metrics import TARGET_UNIT, Metric
from tdgbench.stats.calibration import Threshold
from tdgbench.stats.recommendation import standard_error
from tdgbench.store.predictions import blaming_metric
from tdgbench.wording import some

LEVEL = 0.9  # of the intervals whose coverage is checked
LOW_COVERAGE = 0.7
FEWEST_COVERED_ROWS = 30
LEAST_EXCESS = 0.1  # A smaller share of further error, over the expected one or a naive rule's, does not matter.
STANDARD_ERRORS = 2.0
RECENT_PERIODS = 3
OTHER_SERIES = 1.25  # New rows whose usual errors differ by this factor are not like the tested ones.
TESTED_PERIODS = 4  # The expected score is a mean over this many.


@dataclass(frozen=True)
class PastScores:
    """How the model's method did before its fit, under one metric and at one horizon."""

    scores: Sequence[float]  # on each tested period; empty if none was tested
    deviation: float | None = None  # their `row_deviation`, if it was measured
    scale: float = 0.0  # the mean of those rows' usual errors if the model is anchored, and otherwise 0


@dataclass(frozen=True, eq=False)
class PeriodRows:
    """The labels of one new period, and what was predicted for them."""

    period: str
    ahead: int
    y: np.ndarray
    answers: np.ndarray  # the model's, as a metric takes them
    naive: Mapping[str, np.ndarray]  # each naive rule's answers
    scales: np.ndarray  # each row's usual error, if the model is anchored
    coverage: float | None


@dataclass(frozen=True)
class PeriodScore:
    """The findings on one new period. None stands for what is undefined or unknown."""

    period: str
    ahead: int  # periods after the last one that the model was trained on
    rows: int
    score: float | None
    standard_error: float  # of a score on this many rows, if the model were as good as expected
    expected: float | None
    expected_range: tuple[float, float] | None  # It should hold the score in four periods of five.
    naive: dict[str, float | None]  # each rule's score, with no more to go by than the model had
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


def row_deviation(metric: Metric, forecasts: Sequence[tuple[np.ndarray, np.ndarray]]) -> float | None:
    """Return how much one row makes a score vary, from (prediction, y) for each tested period, or None if unknown.

    A score on n rows has a standard error of this deviation over the square root of n.
    """
    variances = []
    for prediction, y in forecasts:
        blocks = _blocks(metric, y, prediction)
        if np.isfinite(blocks).all():
            variances.append(_chance(blocks) ** 2 * len(y))
    return math.sqrt(fmean(variances)) if variances else None


def score_period(rows: PeriodRows, past: PastScores, metric: Metric) -> PeriodScore:
    """Score the model and the naive rules on one new period, and work out what chance alone would do to the scores.

    Chance is judged as if the model were as good as expected, as in a control chart. Judged by the spread of the new
    rows, a few huge errors would raise the standard error as fast as the score, and so excuse themselves.
    """
    score = _score(metric, rows.y, rows.answers)
    blocks = _blocks(metric, rows.y, rows.answers)
    past_scores = np.array(past.scores, float)
    grows_with_series = past.scale > 0 and metric.unit == TARGET_UNIT and metric.direction == "lower"
    if grows_with_series:
        # A file may hold only the largest series, say. A usual one expects the very error that the backtest promised.
        ratio = rows.scales.mean() / past.scale
        if not 1 / OTHER_SERIES < ratio < OTHER_SERIES:
            past_scores = past_scores * ratio
    expected = float(past_scores.mean()) if len(past_scores) else None

    if grows_with_series and expected is not None:
        # An error's size varies by about its own mean, so the few largest series may decide the score.
        chance = float(expected * np.linalg.norm(rows.scales) / rows.scales.sum())
    elif past.deviation is not None:
        chance = past.deviation / math.sqrt(len(rows.y))
    else:
        chance = _chance(blocks) * _shrinkage(score, expected, metric, has_classes=rows.answers.ndim > 1)

    naive_scores = {}
    naive_chances = {}
    for rule, answers in rows.naive.items():
        naive_scores[rule] = _score(metric, rows.y, answers)
        naive_chances[rule] = _chance(blocks - _blocks(metric, rows.y, answers))
    return PeriodScore(
        period=rows.period,
        ahead=rows.ahead,
        rows=len(rows.y),
        score=score,
        standard_error=chance,
        expected=expected,
        expected_range=expected_range(past_scores, metric),
        naive=naive_scores,
        naive_standard_errors=naive_chances,
        coverage=rows.coverage,
    )


def reasons_to_retrain(periods: Sequence[PeriodScore], metric: Metric) -> list[str]:
    """Return the reasons that the newest period gives or, if it gives none, those of the last few together."""
    scored = [period for period in periods if period.score is not None]
    if not scored:
        return []
    return _reasons(scored[-1:], metric) or _reasons(scored[-RECENT_PERIODS:], metric)


def _reasons(periods: Sequence[PeriodScore], metric: Metric) -> list[str]:
    when = some(period.period for period in periods)
    faults = [_worse_than_expected(periods, metric), _worse_than_naive(periods, metric), _too_few_covered(periods)]
    return [f"in {when} {fault}" for fault in faults if fault]


def _worse_than_expected(periods: Sequence[PeriodScore], metric: Metric) -> str | None:
    error = _mean_error([period.score for period in periods], metric)
    expected = _mean_error([period.expected for period in periods], metric)
    # The expected score is itself a mean over a few periods, which adds to the chance of a difference.
    widening = math.sqrt(1 + len(periods) / TESTED_PERIODS)
    if not _is_clearly_above(error, expected, [period.standard_error * widening for period in periods]):
        return None
    if error <= fmean(_worst_usual_error(period, metric) for period in periods):
        return None
    if expected > 0 and error >= 2 * expected:
        return f"it had more error than expected: {error / expected:,.1f} times as much"
    excess = f"{(error - expected) / abs(expected):.0%} more" if expected else "more"
    return f"it had {excess} error than expected, which is beyond the usual range"


def _worse_than_naive(periods: Sequence[PeriodScore], metric: Metric) -> str | None:
    error = _mean_error([period.score for period in periods], metric)
    better_rules = {}
    for rule in periods[0].naive:
        rule_error = _mean_error([period.naive[rule] for period in periods], metric)
        if _is_clearly_above(error, rule_error, [period.naive_standard_errors[rule] for period in periods]):
            better_rules[rule] = rule_error
    if not better_rules:
        return None
    best = min(better_rules, key=lambda rule: better_rules[rule])
    return f"the naive rule {best} had clearly less error"


def _too_few_covered(periods: Sequence[PeriodScore]) -> str | None:
    rows = 0
    covered_rows = 0.0
    for period in periods:
        if period.coverage is not None:
            rows += period.rows
            covered_rows += period.rows * period.coverage
    if rows < FEWEST_COVERED_ROWS or covered_rows >= LOW_COVERAGE * rows:
        return None
    return f"its {LEVEL:.0%} intervals held only {covered_rows / rows:.0%} of the rows"


def _is_clearly_above(error: float, other: float, standard_errors: Sequence[float]) -> bool:
    """Return whether the mean `error` exceeds `other` by enough to matter, and by more than chance would."""
    chance = math.hypot(*standard_errors) / len(standard_errors)
    return error - other > max(LEAST_EXCESS * abs(other), STANDARD_ERRORS * chance)


def _mean_error(scores: Sequence[float | None], metric: Metric) -> float:
    """Return the mean distance from a perfect score. If a score is unknown it is NaN, which fails every comparison."""
    return float(errors_of(np.array(scores, float), metric).mean())


def _worst_usual_error(period: PeriodScore, metric: Metric) -> float:
    ends = period.expected_range or [period.expected]
    return float(errors_of(np.array(ends, float), metric).max())


def _shrinkage(score: float | None, expected: float | None, metric: Metric, *, has_classes: bool) -> float:
    """Return the factor that brings the new rows' standard error down to what the expected score would have.

    It serves where no deviation was measured beforehand. As in a score test, the spread of errors in a value is taken
    to grow with their mean, and that of errors in a class with its square root.
    """
    error = _mean_error([score], metric)
    expected_error = _mean_error([expected], metric)
    # A bias can be near 0 while the rows' errors are large, so it says nothing of their spread.
    if metric.direction == "zero" or not 0 <= expected_error < error:
        return 1.0
    ratio = expected_error / error
    return math.sqrt(ratio) if has_classes else ratio


def _chance(blocks: np.ndarray) -> float:
    """Return the standard error of the blocks' mean, or 0 if the metric is undefined on one of them."""
    if not np.isfinite(blocks).all():
        return 0.0
    # One block shows no spread, so its score is taken to be as unsure as it is large.
    return standard_error(blocks) if len(blocks) > 1 else float(abs(blocks[0]))


def _score(metric: Metric, y: np.ndarray, answers: np.ndarray) -> float | None:
    # A user's metric gets copies, in case it changes its arguments.
    with blaming_metric(metric):
        score = metric.score(y.copy(), answers.copy())
    return score if math.isfinite(score) else None


def _blocks(metric: Metric, y: np.ndarray, answers: np.ndarray) -> np.ndarray:
    with blaming_metric(metric):
        return metric.by_block(y.copy(), answers.copy())
