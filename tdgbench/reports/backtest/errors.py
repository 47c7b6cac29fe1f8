"""Each method's score on each tested period."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from tdgbench.analysis.score_table import Board, Entry, unit_of
from tdgbench.grouping import grouped
from tdgbench.metrics import Metric
from tdgbench.reports.blocks import Block, Cell, Figure, Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.figures.style import look, plain_number, short
from tdgbench.store.backtests import Overview, Summary
from tdgbench.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MEASURES = {"error_pct": "error rate", "mae": "mean absolute error", "rmse": "root mean square error"}
MOST_TICKS = 7


def in_words(entry: Entry) -> str:
    return measure_of(entry.metric)


def measure_of(metric: Metric) -> str:
    return MEASURES.get(metric.name) or metric.label or metric.name


def error_blocks(overview: Overview, board: Board, tested: Sequence[int]) -> list[Block]:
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
    measure = in_words(entry)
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
        period_axis(axes, overview.summary, tested)
        axes.set_ylabel(short(measure))
        axes.yaxis.set_major_formatter(plain_number)
        canvas.legend(loc="outside right upper")

    figure = Figure("backtest-errors", "Each method’s score on each tested period.", draw, (8.0, 3.0))
    return [table, figure] if means else [table]


def period_axis(axes: "Axes", summary: Summary, indices: Sequence[int], most: int = MOST_TICKS) -> None:
    ticks = list(indices)[:: -(1 + (len(indices) - 1) // most)]
    axes.set_xticks(ticks, [summary.periods[index].label.replace(" 20", "\n20", 1) for index in ticks])
