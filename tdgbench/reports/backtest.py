"""The sections of a backtest's report: what to deploy, the errors by period, the drift, and what was understood."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from tdgbench.errors import TdgError
from tdgbench.grouping import grouped
from tdgbench.reports.board import Board, Entry, unit_of
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.sections import Block, Cell, Figure, Paragraph, Section, Table
from tdgbench.reports.style import look, plain_number, short
from tdgbench.stats.comparison import CONFIDENCE
from tdgbench.stats.recommendation import Recommendation, choose
from tdgbench.store.backtests import FILE, Overview, Summary, read_overview
from tdgbench.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

SHIFT_WORDS = ((0.05, "little"), (0.2, "moderately"), (float("inf"), "strongly"))
MEASURES = {"error_pct": "error rate", "mae": "mean absolute error", "rmse": "root mean square error"}
MOST_TICKS = 7
LARGE_LEAD = 0.1  # as a share of the recommended method's error


def recommend(board: Board, simplest_first: Sequence[str]) -> Recommendation | None:
    """None if no method finished on every tested period."""
    targets, cells = {record.target for record in board.records}, {entry.row: entry for entry in board.entries}
    in_order = [cells[name] for name in dict.fromkeys([*simplest_first, *cells]) if name in cells]
    losses = {e.row: e.losses for e in in_order if e.losses and {record.target for record in e.records} == targets}
    return choose(losses) if losses else None


def sections(folder: Path, board: Board) -> list[Section]:
    overview, records = read_overview(folder), board.records
    summary, tested = overview.summary, sorted({record.target for record in records})
    if len({record.data_checksum for record in records if record.ok}) > 1 or tested[-1] >= len(summary.periods):
        raise TdgError(f"{folder} holds records that are not of the table in its {FILE}; run the backtest again")
    return [
        Section("Recommendation", _recommendation(overview, board, recommend(board, overview.simplest_first))),
        Section("Error by period", _errors(overview, board, tested)),
        Section("How much the data drifts", _drift(overview, tested)),
        Section("What was understood", [Table(["The table"], [[line] for line in summary.sentences + summary.notes])]),
        Section("Columns", [_columns(overview)], folded=True),
        Section("Periods", [_periods(overview, tested)], folded=True),
    ]


def _recommendation(overview: Overview, board: Board, choice: Recommendation | None) -> list[Block]:
    warnings = [Paragraph(f"Warning: {message}.") for message in overview.summary.warnings]
    if choice is None:
        return [
            Paragraph("None: no method has a score on every tested period. Table 1 says why.", True),
            *warnings,
        ]
    records, cells = board.records, {entry.row: entry for entry in board.entries}
    decimals, unit = decimals_for(choice.errors.values()), unit_of(board.entries[0])

    def error(name: str) -> str:
        return f"{number(cells[name].mean, decimals)} {unit}".strip()

    measure, count = _in_words(board.entries[0]), len(cells[choice.method].seeds[0])
    periods = f"{count} tested periods" if count > 1 else "tested period"
    reasons = [f"Its {measure} over the {periods} is {error(choice.method)}."]
    if simpler := list(choice.errors)[: list(choice.errors).index(choice.method)]:
        reasons += [f"Every simpler method is clearly beaten: {', '.join(f'{m} has {error(m)}' for m in simpler)}."]
    if len(choice.errors) == 1:
        reasons += ["No other method has a result to compare with."]
    elif choice.best == choice.method:
        reasons += ["No other method has a better score."]
    else:
        low, high = (number(end, decimals, signed=True) for end in (choice.behind_best.low, choice.behind_best.high))
        reasons += [
            f"{choice.best} has {error(choice.best)}, but it is less simple and its lead could be chance "
            f"({CONFIDENCE:.0%} interval: {low} to {high})."
        ]
        if choice.behind_best.mean > LARGE_LEAD * abs(choice.errors[choice.method]):
            reasons += ["So large a lead is worth settling: run the backtest again with more --folds and --seeds."]
    if unfinished := [name for name in overview.simplest_first if name not in choice.errors]:
        reasons += [f"Left out for want of a result on every period: {', '.join(unfinished)}."]
    if len({record.seed for record in records}) == 1:
        reasons += ["With one seed, luck in training is not counted."]

    method = overview.method_arguments.get(choice.method, ["--method", choice.method])
    plugin = method[2:4] if "--plugin" in method else []
    metric = board.entries[0].metric.name
    commands = [
        [
            "fit",
            *overview.fit_arguments,
            *method,
            *(["--metric", metric] if metric != records[0].metric else []),
            "--out",
            "model.tdg",
        ],
        ["predict", "model.tdg", "NEW_ROWS.csv", *plugin, "--out", "predictions.csv"],
    ]
    return [
        Paragraph(f"Use {choice.method}.", bold=True),
        Paragraph(" ".join(reasons)),
        *warnings,
        Table(["Run next"], [[shlex.join(["tdgbench", *words])] for words in commands]),
    ]


def _in_words(entry: Entry) -> str:
    return MEASURES.get(entry.metric.name) or entry.metric.label or entry.metric.name


def _errors(overview: Overview, board: Board, tested: Sequence[int]) -> list[Block]:
    records, entry = board.records, board.entries[0]
    names = list(dict.fromkeys([*overview.simplest_first, *board.rows]))
    runs = grouped(records, lambda record: (record.method, record.target))
    scores = {key: [value for value in map(entry.value, own) if value is not None] for key, own in runs.items()}
    means = {key: fmean(values) for key, values in scores.items() if values}
    decimals = decimals_for(means.values())

    def cell(name: str, target: int) -> Cell:
        if (name, target) not in means:
            return Cell(next(("no score" if r.ok else r.status for r in runs.get((name, target), [])), "not run"))
        best = min((mean for (_, other), mean in means.items() if other == target), key=entry.metric.loss)
        return Cell(number(means[name, target], decimals), bold=means[name, target] == best)

    periods = [overview.summary.periods[target] for target in tested]
    measure = _in_words(entry)
    measure = measure[0].upper() + measure[1:] + (f" ({unit_of(entry)})" if unit_of(entry) else "")
    seeds = len({record.seed for record in records})
    table = Table(
        ["Method", *(f"{period.label}\n{counted(period.rows, 'row')}" for period in periods)],
        [[name, *(cell(name, target) for target in tested)] for name in names],
        [
            f"{measure}{f', as the mean over {seeds} seeds' * (seeds > 1)}. Each period is "
            "predicted from the periods before it alone. Simplest method first; a period’s best score is bold."
        ],
    )

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        for index, name in enumerate(names):
            axes.plot(tested, [means.get((name, t), float("nan")) for t in tested], label=short(name), **look(index))
        _period_axis(axes, overview.summary, tested)
        axes.set_ylabel(short(measure))
        axes.yaxis.set_major_formatter(plain_number)
        canvas.legend(loc="outside right upper")

    figure = Figure("backtest-errors", "Each method’s score on each tested period.", draw, (8.0, 3.0))
    return [table, figure] if means else [table]


def _drift(overview: Overview, tested: Sequence[int]) -> list[Block]:
    drift, summary = overview.drift, overview.summary

    def verdict(shifts: Sequence[float]) -> str:
        shift = fmean(shifts[target - 1] for target in tested)
        return f"{next(word for bound, word in SHIFT_WORDS if shift < bound)} (a shift of {shift:.2f})"

    sentences = [f"In the tested periods the target has moved {verdict(drift.target)} from the rows before them."]
    if drift.inputs:
        sentences += [f"The inputs have moved {verdict(drift.inputs)} on average."]
    moved = sorted(
        (name for name, shift in drift.columns.items() if shift >= SHIFT_WORDS[0][0]), key=drift.columns.__getitem__
    )
    if moved:
        sentences += [f"Most changed: {', '.join(f'{name} ({drift.columns[name]:.2f})' for name in moved[:-4:-1])}."]
    meaning = (
        "A shift is the share of a period’s rows that would need another value for a column to be distributed as it "
        "was before, beyond what chance gives: 0 is no change, and 1 no overlap. It does not show a change in how the "
        "target depends on the inputs; the errors by period do."
    )

    def draw(canvas: "Canvas") -> None:
        indices = range(len(summary.periods))
        level, shifts = canvas.subplots(2, sharex=True)
        size = {"markersize": 4 if len(indices) < 60 else 0}
        level.plot(indices, drift.level, **look(0), **size)
        level.set_ylabel(short(drift.level_name))
        level.yaxis.set_major_formatter(plain_number)
        for index, (name, values) in enumerate({"target": drift.target, "inputs": drift.inputs}.items()):
            if values:
                shifts.plot(indices[1:], values, label=name, **look(index), **size)
        shifts.set_ylabel("shift from earlier rows")
        shifts.set_ylim(bottom=0)
        for axes, label in ((level, None), (shifts, "tested")):
            axes.axvspan(tested[0] - 0.5, tested[-1] + 0.5, color="0.92", label=label)
        _period_axis(shifts, summary, indices)
        canvas.legend(loc="outside right lower")

    figure = Figure("backtest-drift", "The target’s level in each period, and each period’s shift.", draw, (8.0, 4.0))
    return [Paragraph(" ".join(sentences)), Paragraph(meaning), figure]


def _period_axis(axes: "Axes", summary: Summary, indices: Sequence[int]) -> None:
    ticks = list(indices)[:: -(1 + (len(indices) - 1) // MOST_TICKS)]
    axes.set_xticks(ticks, [summary.periods[index].label.replace(" 20", "\n20", 1) for index in ticks])


def _columns(overview: Overview) -> Table:
    shifts = overview.drift.columns
    rows = [
        [line.name, line.use, f"{line.missing:,}" if line.missing else "", _shift(shifts.get(line.name)), line.detail]
        for line in overview.summary.columns
    ]
    return Table(["Column", "Used as", "Missing", "Shift", "Read as"], rows, text_columns=(0, 1, 4))


def _periods(overview: Overview, tested: Sequence[int]) -> Table:
    drift = overview.drift
    decimals = decimals_for(drift.level)
    rows = [
        [
            period.label,
            "tested" if index in tested else "",
            f"{period.rows:,}",
            number(drift.level[index], decimals),
            *(_shift(shifts[index - 1] if index and shifts else None) for shifts in (drift.target, drift.inputs)),
        ]
        for index, period in enumerate(overview.summary.periods)
    ]
    header = ["Period", "Use", "Rows", f"Target\n{drift.level_name}", "Shift\nof the target", "Shift\nof the inputs"]
    return Table(header, rows, text_columns=(0, 1))


def _shift(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"
