"""The sections of a backtest's report: what to deploy, the errors by period, the drift, and what was understood."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from tdgbench.errors import TdgError
from tdgbench.experiments.records import Record
from tdgbench.reports.comparison import CONFIDENCE
from tdgbench.reports.digits import counted, decimals_for, number
from tdgbench.reports.sections import Block, Cell, Figure, Paragraph, Section, Table
from tdgbench.reports.style import look, plain_number, short
from tdgbench.tables.recommendation import Recommendation, recommend
from tdgbench.tables.summary import FILE, Overview, Summary, read_overview

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

SHIFT_WORDS = ((0.05, "little"), (0.2, "moderately"), (float("inf"), "strongly"))
MOST_TICKS = 7
LARGE_LEAD = 0.1  # as a share of the recommended method's error


def sections(folder: Path, records: list[Record]) -> list[Section]:
    overview = read_overview(folder)
    summary, tested = overview.summary, sorted({record.target for record in records})
    if len({record.data_checksum for record in records if record.ok}) > 1 or tested[-1] >= len(summary.periods):
        raise TdgError(f"{folder} holds records that are not of the table in its {FILE}; run the backtest again")
    choice = recommend(folder, records, overview.simplest_first)
    return [
        Section("Recommendation", _recommendation(overview, records, choice)),
        Section("Error by period", _errors(overview, records, tested)),
        Section("How much the data drifts", _drift(overview, tested)),
        Section("What was understood", [Table(["The table"], [[line] for line in summary.sentences + summary.notes])]),
        Section("Columns", [_columns(overview)], folded=True),
        Section("Periods", [_periods(overview, tested)], folded=True),
    ]


def _recommendation(overview: Overview, records: Sequence[Record], choice: Recommendation | None) -> list[Block]:
    warnings = [Paragraph(f"Warning: {message}.") for message in overview.summary.warnings]
    if choice is None:
        return [
            Paragraph("None: no method finished on every tested period. runs.csv has the reasons.", True),
            *warnings,
        ]
    decimals = decimals_for(choice.errors.values())

    def error(name: str) -> str:
        return number(choice.errors[name], decimals) + _unit(records[0])

    measure = "error rate" if records[0].metric == "error_pct" else "mean absolute error"
    count = len({record.target for record in records})
    periods = f"{count} tested periods" if count > 1 else "tested period"
    reasons = [f"Its {measure} over the {periods} is {error(choice.method)}."]
    if simpler := list(choice.errors)[: list(choice.errors).index(choice.method)]:
        reasons += [f"Every simpler method is clearly beaten: {', '.join(f'{m} has {error(m)}' for m in simpler)}."]
    if len(choice.errors) == 1:
        reasons += ["No other method has a result to compare with."]
    elif choice.best == choice.method or choice.behind_best is None:
        reasons += ["No other method has a lower error."]
    else:
        low, high = (number(end, decimals, signed=True) for end in (choice.behind_best.low, choice.behind_best.high))
        reasons += [
            f"{choice.best} has {error(choice.best)}, but it is less simple and its lead could be chance "
            f"({CONFIDENCE:.0%} interval: {low} to {high})."
        ]
        if choice.behind_best.mean > LARGE_LEAD * choice.errors[choice.method]:
            reasons += ["So large a lead is worth settling: run the backtest again with more --folds and --seeds."]
    if unfinished := [name for name in overview.simplest_first if name not in choice.errors]:
        reasons += [f"Left out for want of a result on every period: {', '.join(unfinished)}."]
    if len({record.seed for record in records}) == 1:
        reasons += ["With one seed, luck in training is not counted."]

    method = overview.method_arguments.get(choice.method, ["--method", choice.method])
    plugin = method[2:4] if "--plugin" in method else []
    commands = [
        ["fit", *overview.fit_arguments, *method, "--out", "model.tdg"],
        ["predict", "model.tdg", "NEW_ROWS.csv", *plugin, "--out", "predictions.csv"],
    ]
    return [
        Paragraph(f"Use {choice.method}.", bold=True),
        Paragraph(" ".join(reasons)),
        *warnings,
        Table(["Run next"], [[shlex.join(["tdgbench", *words])] for words in commands]),
    ]


def _unit(record: Record) -> str:
    return " %" if record.metric == "error_pct" else record.unit and f" {record.unit}"


def _errors(overview: Overview, records: Sequence[Record], tested: Sequence[int]) -> list[Block]:
    names = list(dict.fromkeys([*overview.simplest_first, *(record.method for record in records)]))
    runs = {(name, t): [r for r in records if (r.method, r.target) == (name, t)] for name in names for t in tested}
    scores = {key: [r.value for r in own if r.value is not None] for key, own in runs.items()}
    means = {key: fmean(values) for key, values in scores.items() if values}
    decimals = decimals_for(means.values())

    def cell(name: str, target: int) -> Cell:
        if (name, target) not in means:
            return Cell(next((record.status for record in runs[name, target]), "not run"))
        lowest = min(mean for (_, other), mean in means.items() if other == target)
        return Cell(number(means[name, target], decimals), bold=means[name, target] == lowest)

    periods = [overview.summary.periods[target] for target in tested]
    measure = "Error rate" if records[0].metric == "error_pct" else "Mean absolute error"
    measure += f" ({unit})" if (unit := _unit(records[0]).strip()) else ""
    seeds = len({record.seed for record in records})
    table = Table(
        ["Method", *(f"{period.label}\n{counted(period.rows, 'row')}" for period in periods)],
        [[name, *(cell(name, target) for target in tested)] for name in names],
        [
            f"{measure}{f', as the mean over {seeds} seeds' * (seeds > 1)}. Each period is "
            "predicted from the periods before it alone. Simplest method first; a period’s lowest error is bold."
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

    figure = Figure("backtest-errors", "Each method’s error on each tested period.", draw, (8.0, 3.0))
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
