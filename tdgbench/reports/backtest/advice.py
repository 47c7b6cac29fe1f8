"""The answers that open a backtest's report, in plain words."""

import shlex
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from tdgbench.reports.backtest.drift import drifted_inputs
from tdgbench.reports.backtest.periods import in_words
from tdgbench.reports.board import Board, Entry, unit_of
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.sections import Block, Paragraph, Table
from tdgbench.stats.recommendation import CONSTANT, RANGE, Recommendation, choose, next_period
from tdgbench.store.backtests import Overview
from tdgbench.wording import counted

TIMELESS = "boosted-trees"
WORTH_RETRAINING = 0.05  # of the error
DESCRIPTIONS = {
    CONSTANT: "one answer for every row",
    TIMELESS: "decision trees that ignore the time",
    "recent-trees": "decision trees that favour recent rows",
    "trend-trees": "decision trees that follow trends and cycles",
    "blend": "a mix of decision trees and neural networks",
}
MEANINGS = {
    "auc": "AUC is the chance that a row of a class is ranked above a row of another: 0.5 is guessing, and 1 is "
    "perfect. “Error” below is its distance from 1.",
    "mae": "That is how far a prediction is from the truth on average.",
}


def recommend(board: Board, simplest_first: Sequence[str]) -> Recommendation | None:
    """None if no method finished on every tested period."""
    targets, cells = {record.target for record in board.records}, {entry.row: entry for entry in board.entries}
    in_order = [cells[name] for name in dict.fromkeys([*simplest_first, *cells]) if name in cells]
    complete = [entry for entry in in_order if entry.seeds and {record.target for record in entry.records} == targets]
    if not complete:
        return None
    shared = set.intersection(*({record.target for record in entry.scored} for entry in complete))
    errors = {entry.row: _errors(entry.on_targets(shared)) for entry in complete}
    return choose(errors, max(1, fmean(record.rows for record in complete[0].scored))) if shared else None


def standing_so_far(board: Board) -> str:
    entries = sorted((entry for entry in board.entries if entry.seeds), key=lambda entry: entry.loss)
    scores = ", ".join(f"{entry.row} {_score(entry.mean, entry, board)}" for entry in entries)
    return f"so far, by {in_words(entries[0])}, best first: {scores}" if entries else ""


def advice(overview: Overview, board: Board, choice: Recommendation | None, older: Sequence[Entry]) -> list[Block]:
    """`older` has the cells of every horizon."""
    warnings = [Paragraph(f"Warning: {message}.") for message in overview.summary.warnings]
    if choice is None:
        return [Paragraph("None: no method has a score on every tested period. Table 1 says why.", True), *warnings]
    cells, arguments = {entry.row: entry for entry in board.entries}, overview.fit_arguments
    chosen, unit = (
        cells[choice.method],
        arguments[arguments.index("--every") + 1] if "--every" in arguments else "period",
    )
    answers = {
        "Why": _reasons(overview, board, choice),
        "What to expect": _expectation(chosen, board, unit),
        "What it gains": _gains(board, choice),
        "How often to retrain": _retraining(chosen, older, unit),
        "Inputs that drifted": drifted_inputs(overview) if overview.drift.columns else "",
    }
    return [
        Paragraph(f"Use {choice.method}.", bold=True),
        *(Paragraph(f"{question}: {answer}") for question, answer in answers.items() if answer),
        *warnings,
        _commands(overview, chosen),
    ]


def _errors(entry: Entry) -> np.ndarray:
    """(periods,) distances from a perfect score or, where a metric names none, losses."""
    perfect, scores = entry.metric.perfect_score, entry.values.mean(axis=0) if entry.seeds else np.empty(0)
    return -scores if perfect is None else np.abs(scores - perfect)


def _score(value: float, entry: Entry, board: Board) -> str:
    decimals = decimals_for(other.mean for other in board.entries if other.seeds)
    return f"{number(value, decimals)} {unit_of(entry)}".strip()


def _reasons(overview: Overview, board: Board, choice: Recommendation) -> str:
    cells = {entry.row: entry for entry in board.entries}
    name, best, count = choice.method, choice.best, len(cells[choice.method].seeds[0])
    own, theirs = (_score(cells[row].mean, cells[row], board) for row in (name, best))
    periods, measure = f"the last {count} periods" if count > 1 else "the last period", in_words(cells[name])
    reasons = [f"It uses {DESCRIPTIONS[name]}."] if name in DESCRIPTIONS else []
    reasons += [f"Predicting {periods} from earlier ones, its {measure} was {own}."]
    if len(choice.errors) == 1:
        reasons += ["No other method has a result to compare with."]
    elif name == CONSTANT:
        reasons += ["No method that uses the inputs did noticeably better, so they do not help under this measure."]
    elif choice.errors[name] == choice.errors[best]:
        reasons += ["No other method did better."]
    elif choice.expected != name:
        loss = _share(choice.errors[name], choice.errors[best])
        reasons += [f"{best} had {theirs}, so this one has {loss:.1%} more error, but it is simpler and quicker."]
    elif best == CONSTANT:
        reasons += [
            f"One answer for every row had {theirs}: the inputs may not help, but the test is too small to tell."
        ]
    else:
        reasons += [f"{best} had {theirs}, but that lead is too slight or unsteady to count on; more --folds may tell."]
    if unfinished := [row for row in overview.simplest_first if row not in choice.errors]:
        reasons += [f"Left out for want of a result on every period: {', '.join(unfinished)}."]
    return " ".join(reasons)


def _expectation(entry: Entry, board: Board, unit: str) -> str:
    metric, horizon = entry.metric, entry.first.horizon
    when = f"next {unit}" if horizon == 1 else f"{counted(horizon, unit)} ahead"
    words = f"{in_words(entry)} of about {_score(entry.mean, entry, board)} {when}"
    if (span := next_period(entry.values.mean(axis=0))) is None:
        words += "; one tested period gives no range"
    else:
        lowest = {"lower": metric.perfect_score, "higher": 0 if metric.perfect == 1 else None}.get(metric.direction)
        highest = metric.perfect if metric.direction == "higher" else 100 if metric.unit == "%" else None
        low, high = np.clip(span, -np.inf if lowest is None else lowest, highest)
        ends = " and ".join(_score(end, entry, board) for end in (low, high))
        words += f", and between {ends} in {RANGE * 5:.0f} {unit}s of 5"
    return f"{words[0].upper()}{words[1:]}. {MEANINGS.get(metric.name, '')}".strip()


def _gains(board: Board, choice: Recommendation) -> str:
    cells, gains = {entry.row: entry for entry in board.entries}, []
    for name, what in ((CONSTANT, "doing nothing"), (TIMELESS, "ignoring time")):
        if name in choice.errors and name != choice.method:
            share, score = (
                _share(choice.errors[choice.method], choice.errors[name]),
                _score(cells[name].mean, cells[name], board),
            )
            change = (
                "the same error as"
                if abs(share) < 0.005
                else f"{abs(share):.0%} {'more' if share > 0 else 'less'} error than"
            )
            gains.append(f"{change} {what} ({name}: {score})")
    if choice.method == TIMELESS and len(choice.errors) > 2:
        gains.append("knowing the time adds little here")
    words = "; ".join(gains)
    return words and f"{words[0].upper()}{words[1:]}."


def _retraining(entry: Entry, cells: Sequence[Entry], unit: str) -> str:
    """Each older model is compared with the fresh one on the same periods."""
    costs = {}
    for older in (cell for cell in cells if cell.row == entry.row and cell.first.horizon > entry.first.horizon):
        if shared := {r.target for r in older.scored} & {r.target for r in entry.scored}:
            errors = (float(_errors(cell.on_targets(shared)).mean()) for cell in (older, entry))
            costs[older.first.horizon - entry.first.horizon] = _share(*errors)
    if not costs:
        return ""
    ages = sorted(costs)
    every = next((age for age in ages if costs[age] > WORTH_RETRAINING), None)
    effects = ", and ".join(
        f"{counted(age, unit)} older it had {f'{costs[age]:.0%} more' if costs[age] >= 0.005 else 'no more'} error"
        for age in ages
    )
    if every is None:
        return f"Every {ages[-1] + 1} {unit}s is enough; longer was not tested. When the model was {effects}."
    safe = 1 + max((age for age in ages if age < every), default=0)
    return f"Every {counted(safe, unit) if safe > 1 else unit}. When the model was {effects}."


def _share(error: float, other: float) -> float:
    """How much greater `error` is than `other`."""
    return (error - other) / (abs(other) or abs(error) or 1)


def _commands(overview: Overview, entry: Entry) -> Table:
    method = overview.method_arguments.get(entry.row, ["--method", entry.row])
    plugin = method[2:4] if "--plugin" in method else []
    metric = ["--metric", entry.metric.name] if entry.metric.name != entry.first.metric else []
    interval = ["--interval", "0.9"] if entry.first.kind == "regression" else []
    commands = [
        ["fit", *overview.fit_arguments, *method, *metric, "--out", "model.tdg"],
        ["predict", "model.tdg", "NEW_ROWS.csv", *plugin, *interval, "--out", "predictions.csv"],
    ]
    return Table(["Run next"], [[shlex.join(["tdgbench", *words])] for words in commands])
