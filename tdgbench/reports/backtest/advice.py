"""The answers that open a backtest's report, in plain words."""

from tdgbench.analysis.advice import Advice
from tdgbench.analysis.score_table import Board, Entry, unit_of
from tdgbench.lineup import CONSTANT, DESCRIPTIONS, NAIVE, TIMELESS
from tdgbench.options import command_line, option
from tdgbench.reports.backtest.drift import drifted_inputs
from tdgbench.reports.backtest.errors import in_words
from tdgbench.reports.blocks import Block, Paragraph, Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.importance import drivers
from tdgbench.stats.recommendation import RANGE
from tdgbench.store.backtests import Overview
from tdgbench.wording import counted, some

MEANINGS = {
    "auc": "AUC is the chance that a row of a class is ranked above a row of another: 0.5 is guessing, and 1 is "
    "perfect. “Error” below is its distance from 1.",
    "average_precision": "That is the share of flags that are right, over all thresholds: the class's share is "
    "guessing, and 1 is perfect. “Error” below is its distance from 1.",
    "mae": "That is how far a prediction is from the truth on average.",
}


def standing_so_far(board: Board) -> str:
    entries = sorted((entry for entry in board.entries if entry.seeds), key=lambda entry: entry.loss)
    scores = ", ".join(f"{entry.row} {_score(entry.mean, entry, board)}" for entry in entries)
    return f"so far, by {in_words(entries[0])}, best first: {scores}" if entries else ""


def advice_blocks(overview: Overview, board: Board, advice: Advice | None) -> list[Block]:
    warnings = [Paragraph(f"Warning: {message}.") for message in overview.summary.warnings]
    if advice is None:
        return [Paragraph("None: no method has a score on every tested period. Table 1 says why.", True), *warnings]
    unit = overview.fit_options.get("every") or "period"
    entity = [line.name for line in overview.summary.columns if line.use == "entity"]
    leaning = drivers(overview.importance.get(advice.chosen.row, {}), entity)
    answers = {
        "Why": _reasons(overview, board, advice),
        "What to expect": _expectation(advice, board, unit),
        "What it gains": _gains(board, advice),
        "What drives it": leaning and f"{leaning}.",
        "How often to retrain": _retraining(advice, unit),
        "Inputs that drifted": drifted_inputs(overview) if overview.drift.columns else "",
    }
    if advice.choice.method == CONSTANT and len(advice.choice.errors) > 1:
        why = Paragraph(f"Why: {_why_nothing(overview, board, advice)}")
        anyway = Paragraph(f"If you need a prediction all the same, use {CONSTANT}. {answers['What to expect']}")
        verdict = Paragraph("No model here is worth deploying.", bold=True)
        return [verdict, why, anyway, *warnings, _commands(overview, advice.chosen)]
    return [
        Paragraph(f"Use {advice.choice.method}.", bold=True),
        *(Paragraph(f"{question}: {answer}") for question, answer in answers.items() if answer),
        *warnings,
        _commands(overview, advice.chosen),
    ]


def _score(value: float, entry: Entry, board: Board) -> str:
    decimals = decimals_for(other.mean for other in board.entries if other.seeds)
    return f"{number(value, decimals)} {unit_of(entry)}".strip()


def _reasons(overview: Overview, board: Board, advice: Advice) -> str:
    cells, choice = {entry.row: entry for entry in board.entries}, advice.choice
    name, best = choice.method, choice.best
    own, theirs = (_score(cells[row].mean, cells[row], board) for row in (name, best))
    periods, measure = _periods(overview, cells[name]), in_words(cells[name])
    if overview.positive is not None and cells[name].metric.name == "average_precision":
        measure += f" for class {overview.summary.task.rpartition('the positive one is ')[2]}"
    reasons = [f"It uses {DESCRIPTIONS[name]}."] if name in DESCRIPTIONS else []
    reasons += [f"Predicting {periods} from earlier ones, its {measure} was {own}."]
    if len(choice.errors) == 1:
        reasons += ["No other method has a result to compare with."]
    elif choice.errors[name] == choice.errors[best]:
        reasons += ["No other method did better."]
    elif choice.expected != name:
        loss = advice.excess_over(best)
        reasons += [f"{best} had {theirs}, so this one has {loss:.1%} more error, but it is simpler and quicker."]
    else:
        reasons += [
            f"{best} had {theirs}, but that lead is too slight or unsteady to count on; "
            f"more {option('folds')} may tell."
        ]
    if unfinished := [row for row in overview.simplest_first if row not in choice.errors]:
        reasons += [f"Left out for want of a result on every period: {', '.join(unfinished)}."]
    return " ".join(reasons)


def _periods(overview: Overview, entry: Entry) -> str:
    """Those that have a score, by name unless they are the last ones."""
    periods, scored = overview.summary.periods, sorted({record.target for record in entry.scored})
    if scored != list(range(len(periods) - len(scored), len(periods))) or overview.fit_options.get("label_delay"):
        return some(periods[target].label for target in scored)
    return f"the last {len(scored)} periods" if scored[1:] else "the last period"


def _why_nothing(overview: Overview, board: Board, advice: Advice) -> str:
    cells, errors = {entry.row: entry for entry in board.entries}, advice.choice.errors
    other = advice.best_of([name for name in errors if name != CONSTANT])
    assert other
    own, theirs = (_score(cells[row].mean, cells[row], board) for row in (CONSTANT, other))
    doubt = (
        ""
        if advice.choice.is_sure
        else f" The test is too small to rule out a slight gain; more {option('folds')} may tell."
    )
    return (
        f"Predicting {_periods(overview, cells[CONSTANT])} from earlier ones, the {in_words(cells[CONSTANT])} of "
        f"one answer for every row (constant) was {own}. The best of the others, {other}, had {theirs}, which is not "
        "clearly better. So under this measure the inputs and the time do not help; look for other inputs."
        f"{doubt}"
    )


def _expectation(advice: Advice, board: Board, unit: str) -> str:
    entry, horizon = advice.chosen, advice.chosen.first.horizon
    when = f"next {unit}" if horizon == 1 else f"{counted(horizon, unit)} ahead"
    words = f"{in_words(entry)} of about {_score(entry.mean, entry, board)} {when}"
    if advice.expected is None:
        words += "; one tested period gives no range"
    else:
        ends = " and ".join(_score(end, entry, board) for end in advice.expected)
        words += f", and between {ends} in {RANGE * 5:.0f} {unit}s of 5"
    return f"{words[0].upper()}{words[1:]}. {MEANINGS.get(entry.metric.name, '')}".strip()


def _gains(board: Board, advice: Advice) -> str:
    cells, choice, gains = {entry.row: entry for entry in board.entries}, advice.choice, []
    # With history, the timeless trees get its columns too, so the rule to beat is the naive one.
    rival = (
        (naive, f"the better naive rule, {DESCRIPTIONS[naive]}")
        if (naive := advice.best_of(NAIVE))
        else (TIMELESS, "ignoring time")
    )
    for name, what in (rival, (CONSTANT, "doing nothing"))[:: 1 if naive else -1]:
        if name in choice.errors and name != choice.method:
            share = advice.excess_over(name)
            change = f"{abs(share):.0%} {'more' if share > 0 else 'less'} error than"
            score = _score(cells[name].mean, cells[name], board)
            gains.append(f"{change if abs(share) >= 0.005 else 'the same error as'} {what} ({name}: {score})")
    if choice.method == naive:
        gains.append("no model beat this naive rule")
    elif not naive and choice.method == TIMELESS and len(choice.errors) > 2:
        gains.append("knowing the time adds little here")
    words = "; ".join(gains)
    return words and f"{words[0].upper()}{words[1:]}."


def _retraining(advice: Advice, unit: str) -> str:
    if not advice.ageing:
        return ""
    effects = ", and ".join(
        f"{counted(age, unit)} older it had {f'{cost:.0%} more' if cost >= 0.005 else 'no more'} error"
        for age, cost in advice.ageing.items()
    )
    if (every := advice.retrain_every) is None:
        return f"Too noisy to tell, so every {unit} is the safe choice. When the model was {effects}."
    if every > max(advice.ageing):
        return f"Every {every} {unit}s is enough; longer was not tested. When the model was {effects}."
    return f"Every {counted(every, unit) if every > 1 else unit}. When the model was {effects}."


def _commands(overview: Overview, entry: Entry) -> Table:
    own = overview.method_options.get(entry.row, {})
    metric = entry.metric.name if entry.metric.name != entry.first.metric else None
    fitting = {**overview.fit_options, "method": entry.row, **own, "metric": metric, "out": "model.tdg"}
    interval = 0.9 if entry.first.kind == "regression" else None
    scoring = {"plugins": own.get("plugins"), "interval": interval, "out": "predictions.csv"}
    if overview.needs_rows:
        predicting = command_line("predict", "model.tdg", "NEW_ROWS.csv", **scoring)
    else:
        predicting = command_line(
            "predict",
            "model.tdg",
            periods=entry.first.horizon if fitting.get("label_delay") else fitting.get("horizon") or 1,
            **scoring,
        )
    commands = [command_line("fit", overview.file, **fitting), predicting]
    return Table(["Run next"], [[command] for command in commands])
