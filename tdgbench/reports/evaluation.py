"""The sections of `evaluate`'s report: the verdict first, and then its evidence."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from tdgbench.analysis.evaluation import LEVEL, Findings, PeriodScore
from tdgbench.lineup import DESCRIPTIONS
from tdgbench.metrics import Metric
from tdgbench.reports.backtest.drift import SHIFT_MEANING, SHIFT_WORDS, shift_in_words
from tdgbench.reports.backtest.errors import measure_of
from tdgbench.reports.blocks import Block, Figure, Paragraph, Section, Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.figures.style import look, plain_number, short
from tdgbench.reports.importance import importance_table
from tdgbench.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

FILE = "evaluation.html"
MOST_DRIFTED, MOST_TICKS = 10, 7


def evaluation_sections(found: Findings, metric: Metric) -> list[Section]:
    sections = [
        Section("Verdict", _verdict(found, metric)),
        Section("Error by period", _by_period(found, metric)),
        Section("The series with the most error", [_entities(found)] if found.entities else []),
        Section("Drift", _drifted(found)),
        Section("What drives the model", [importance_table(found.importance)] if found.importance else [], folded=True),
    ]
    return [section for section in sections if section.blocks]


def _verdict(found: Findings, metric: Metric) -> list[Block]:
    newest = next(period for period in reversed(found.periods) if period.score is not None)
    assert newest.score is not None
    unit = " %" * (metric.unit == "%")
    facts = (
        f"{found.method} was trained up to {found.trained_to}. In {newest.period}, its {measure_of(metric)} for "
        f"{found.target!r} was {number(newest.score)}{unit}"
    ) + ("." if newest.expected is None else f", where about {number(newest.expected)}{unit} was expected.")
    if found.retrain:
        verdict = "Retrain the model."
        advice = f"Why: {'; '.join(found.reasons)}. If it stays so after an update, run a backtest again."
    elif newest.expected is None and not newest.naive:
        verdict, advice = "There is nothing to judge the model against.", "Fit it again to get a verdict next time."
    else:
        verdict = "There is no clear sign that the model needs retraining."
        stale = f"Its series' history still ends in {found.trained_to}, so an update will sharpen its forecasts."
        advice = " ".join(filter(None, [_rival(found, metric), stale * found.has_history]))
    threshold = found.threshold.in_words(found.positive) if found.threshold else ""
    remarks = [*(f"Note: {note}." for note in found.notes), *(f"Warning: {text}." for text in found.warnings)]
    return [Paragraph(verdict, bold=True), *(Paragraph(text) for text in (facts, advice, threshold, *remarks) if text)]


def _rival(found: Findings, metric: Metric) -> str:
    periods = [period for period in found.periods if None not in (period.score, *period.naive.values())]
    scores = {rule: [period.naive[rule] for period in periods] for rule in found.periods[0].naive}
    means = {name: fmean(own) for name, own in ({"": [p.score for p in periods]} | scores).items() if own}  # type: ignore[arg-type]
    if not (best := min(means, key=lambda name: metric.loss(means[name]), default="")):
        return ""
    figures = f"{number(means[best])} against {number(means[''])}"
    return f"The naive rule {best} did better on average, {figures}, but not clearly."


def _by_period(found: Findings, metric: Metric) -> list[Block]:
    periods, rules = found.periods, list(found.periods[0].naive)
    decimals = decimals_for(period.score for period in periods if period.score is not None)

    def shown(value: float | None) -> str:
        return "" if value is None else number(value, decimals)

    columns = {
        "Period": [period.period for period in periods],
        "Periods\nahead": [f"{period.ahead:,}" for period in periods],
        "Rows": [f"{period.rows:,}" for period in periods],
        "The model": [shown(period.score) or "undefined" for period in periods],
        "Expected": [shown(period.expected) for period in periods],
        "Usual range": [" to ".join(map(shown, period.expected_range or ())) for period in periods],
        **{rule: [shown(period.naive[rule]) for period in periods] for rule in rules},
        f"Coverage\nof {LEVEL:.0%} intervals": ["" if p.coverage is None else f"{p.coverage:.0%}" for p in periods],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    measure = measure_of(metric) + " (%)" * (metric.unit == "%")
    notes = [f"{measure[0].upper()}{measure[1:]}."]
    if "Expected" in columns:
        notes += [
            "Expected is how the method did on the last periods before the fit, each predicted from earlier ones, and "
            "no further ahead than the fit's horizon."
        ]
    if rules:
        meant = " and ".join(f"{rule} is {DESCRIPTIONS[rule]}" for rule in rules)
        notes += [f"Of the naive rules, which know no more than the model, {meant}."]
    table = Table(list(columns), list(zip(*columns.values(), strict=True)), notes)
    return [table, _figure(periods, rules, measure)] if periods[1:] else [table]


def _figure(periods: Sequence[PeriodScore], rules: Sequence[str], measure: str) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes, places, nan = canvas.subplots(), range(len(periods)), float("nan")
        lines = {"the model": [p.score for p in periods]} | {rule: [p.naive[rule] for p in periods] for rule in rules}
        if all(ranges := [period.expected_range for period in periods]):
            lows, highs = zip(*filter(None, ranges), strict=True)
            axes.fill_between(places, lows, highs, color="0.9", label="usual range")
        for index, (name, scores) in enumerate(lines.items()):
            axes.plot(places, [nan if own is None else own for own in scores], label=name, **look(index))
        ticks = places[:: -(1 + (len(places) - 1) // MOST_TICKS)]
        axes.set_xticks(ticks, [periods[place].period for place in ticks])
        axes.set_ylabel(short(measure))
        axes.yaxis.set_major_formatter(plain_number)
        canvas.legend(loc="outside right upper")

    return Figure("evaluation-errors", "The score on each new period.", draw, (8.0, 3.0))


def _entities(found: Findings) -> Table:
    has_values = found.entities[0].actual is not None
    decimals = decimals_for(own.error for own in found.entities)
    rows = [
        [own.name, f"{own.rows:,}", f"{own.share:.1%}"]
        + (
            [number(n or 0, decimals) for n in (own.error, own.actual, own.predicted)]
            if has_values
            else [f"{own.error:.0%}"]
        )
        for own in found.entities
    ]
    more = ["Error\nmean absolute", "Actual\nmean", "Predicted\nmean"] if has_values else ["Wrong"]
    return Table(["Series", "Rows", "Share\nof all the error", *more], rows)


def _drifted(found: Findings) -> list[Block]:
    if found.target_drift is None:
        return []
    moved = [name for name, shift in found.drift.items() if shift >= SHIFT_WORDS[0][0]]
    target = f"The target has moved {shift_in_words(found.target_drift)} (a shift of {found.target_drift:.2f})."
    if not moved:
        return [Paragraph(f"{'No input has drifted. ' * bool(found.drift)}{target}")]
    ranks = {name: place for place, name in enumerate(found.importance, 1)}
    rows = [[name, f"{found.drift[name]:.2f}", f"{ranks.get(name, '')}"] for name in moved[:MOST_DRIFTED]]
    header = ["Input", "Shift", "Place\nby importance"][: 3 if ranks else 2]
    table = Table(header, [row[: len(header)] for row in rows], [SHIFT_MEANING])
    return [Paragraph(f"{counted(len(moved), 'input')} moved from the model's rows. {target}"), table]
