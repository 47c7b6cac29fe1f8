"""How far the table's columns have moved, and what each column and period holds."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from tdgbench.grouping import grouped
from tdgbench.reports.backtest.errors import period_axis
from tdgbench.reports.blocks import Block, Figure, Paragraph, Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.figures.style import look, plain_number, short
from tdgbench.store.backtests import Overview

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

SHIFT_WORDS = ((0.05, "little"), (0.2, "moderately"), (float("inf"), "strongly"))
MOST_NAMED = 5
SHIFT_MEANING = (
    "A shift is the share of a period’s rows that would need another value for a column to be distributed as it "
    "was before, beyond what chance gives: 0 is no change, and 1 no overlap. It does not show a change in how the "
    "target depends on the inputs; the errors by period do."
)


def drifted_inputs(overview: Overview) -> str:
    shifts = overview.drift.columns
    moved = sorted((name for name in shifts if shifts[name] >= SHIFT_WORDS[0][0]), key=lambda name: -shifts[name])
    if not moved:
        return "None; in the tested periods, each is spread much as it was before."
    by_word = grouped(moved[:MOST_NAMED], lambda name: shift_in_words(shifts[name]))
    more = f"; and {len(moved) - MOST_NAMED} more" if moved[MOST_NAMED:] else ""
    return "; ".join(f"{', '.join(names)} ({word})" for word, names in by_word.items()) + f"{more}."


def shift_in_words(shift: float) -> str:
    return next(word for bound, word in SHIFT_WORDS if shift < bound)


def drift_blocks(overview: Overview, tested: Sequence[int]) -> list[Block]:
    drift, summary = overview.drift, overview.summary

    def verdict(shifts: Sequence[float]) -> str:
        shift = fmean(shifts[target - 1] for target in tested)
        return f"{shift_in_words(shift)} (a shift of {shift:.2f})"

    sentences = [f"In the tested periods the target has moved {verdict(drift.target)} from the rows before them."]
    if drift.inputs:
        sentences += [f"The inputs have moved {verdict(drift.inputs)} on average."]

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
        period_axis(shifts, summary, indices)
        canvas.legend(loc="outside right lower")

    figure = Figure("backtest-drift", "The target’s level in each period, and each period’s shift.", draw, (8.0, 4.0))
    return [Paragraph(" ".join(sentences)), Paragraph(SHIFT_MEANING), figure]


def columns_table(overview: Overview) -> Table:
    shifts = overview.drift.columns
    rows = [
        [line.name, line.use, f"{line.missing:,}" if line.missing else "", _shift(shifts.get(line.name)), line.detail]
        for line in overview.summary.columns
    ]
    return Table(["Column", "Used as", "Missing", "Shift", "Read as"], rows, text_columns=(0, 1, 4))


def periods_table(overview: Overview, tested: Sequence[int]) -> Table:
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
