"""The methods over all the data sets: error ratios, win rates, and the test on their ranks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

import numpy as np

from tdgbench.analysis.score_table import Board
from tdgbench.analysis.standings import Standings, ratio_of, shared_tests, standings_by_row
from tdgbench.lineup import CONSTANT
from tdgbench.options import option
from tdgbench.reports.blocks import Block, Figure, Output, Paragraph, Section, Table
from tdgbench.reports.figures.overall import critical_difference_figure, ratio_figure
from tdgbench.reports.figures.scores import SHORTEST_SECONDS
from tdgbench.reports.sections.scores import NOT_RUN
from tdgbench.reports.sections.times import timed_elsewhere
from tdgbench.stats.comparison import CONFIDENCE
from tdgbench.stats.overall import FEWEST_DATASETS, Estimate, win_rate
from tdgbench.stats.ranks import critical_difference, friedman, shared_ranks

TITLE = "Over all the data sets"
CSV_HEADER = (
    *("method", "datasets", "baseline", "error_ratio", "ratio_low", "ratio_high"),
    *("win_rate", "win_low", "win_high", "mean_rank", "cpu_seconds"),
)


@dataclass(frozen=True)
class Line:
    row: str
    label: str
    ratio: Estimate | None
    wins: Estimate
    rank: float
    seconds: float | None  # None for a shipped row, which was timed on another machine


def overall_lines(board: Board, standings: Standings, baseline: str) -> list[Line]:
    """The least error ratio comes first; but a method that lacks data sets, whose ratio is drawn towards 1, last."""
    lines = [_line(board, standings, row, baseline) for row in standings_by_row(standings)]
    return sorted(
        lines, key=lambda line: (-line.wins.datasets, line.ratio.value if line.ratio else np.inf, -line.wins.value)
    )


def overall_output(board: Board, standings: Standings, baseline: str, answer: Sequence[Block] = ()) -> Output:
    """Nothing, unless methods were compared on several data sets. `answer` stands under the picture."""
    count = len({entry.first.dataset for entry in standings})
    if count < 2:
        return Output(Section(TITLE, []))
    lines = overall_lines(board, standings, baseline)
    blocks: list[Block] = [*answer, _table(lines, board.rows.get(baseline), count)]
    if any(line.seconds and line.ratio for line in lines):
        blocks.insert(0, _figure(lines, board.rows[baseline], count, timed_elsewhere(board)))
    rows = [
        (
            *(line.row, line.wins.datasets, baseline if line.ratio else None),
            *((line.ratio.value, line.ratio.low, line.ratio.high) if line.ratio else (None, None, None)),
            *(line.wins.value, line.wins.low, line.wins.high, line.rank, line.seconds),
        )
        for line in lines
    ]
    return Output(Section(TITLE, [*blocks, *_rank_test(board, standings, count)]), "overall", [CSV_HEADER, *rows], True)


def estimate_text(estimate: Estimate | None, form: str = ".2f") -> str:
    if estimate is None:
        return NOT_RUN
    interval = "" if estimate.low is None else f"\n({estimate.low:{form}} to {estimate.high:{form}})"
    return f"{estimate.value:{form}}{interval}"


def _line(board: Board, standings: Standings, row: str, baseline: str) -> Line:
    own = {entry: standing for entry, standing in standings.items() if entry.row == row}
    ranks, rivals = np.array([(standing.rank, standing.rivals) for standing in own.values()]).T
    times = [
        max(s, SHORTEST_SECONDS) for entry in own if not entry.shipped and (s := entry.median_seconds()) is not None
    ]
    # Where it has no score, the baseline stands in for it, or lacking the hard data sets would pay.
    shared = {theirs: ours for ours, theirs in shared_tests(board, row, baseline)}
    everywhere = [entry for entry in standings if entry.row == baseline]
    ratio = ratio_of([(shared.get(entry, entry), entry) for entry in everywhere]) if shared else None
    return Line(
        row, board.rows[row], ratio, win_rate(ranks, rivals), fmean(ranks), geometric_mean(times) if times else None
    )


def _figure(lines: Sequence[Line], baseline: str, count: int, elsewhere: Collection[str]) -> Figure:
    """The constant, where it is the worst, would squeeze all the others into a corner."""
    timed = {line: (line.seconds, line.ratio) for line in lines if line.seconds and line.ratio}
    worst, remark = max(timed, key=lambda line: timed[line][1].value), ""
    if worst.row == CONSTANT and len(timed) > 1:
        remark = f"{worst.label}, at {timed.pop(worst)[1].value:.2f}, is left out."
    parts = {line: f" ({line.wins.datasets} of {count})" * (line.wins.datasets < count) for line in timed}
    points = {line.label + parts[line]: place for line, place in timed.items()}
    return ratio_figure(points, baseline, remark, [line.label + parts[line] for line in timed if line.row in elsewhere])


def _table(lines: list[Line], baseline: str | None, count: int) -> Table:
    with_ratios = any(line.ratio for line in lines)
    rows = [
        [
            line.label,
            *(["1" if line.label == baseline else estimate_text(line.ratio)] if with_ratios else []),
            *(estimate_text(line.wins, ".0%"), f"{line.rank:.1f}", f"{line.wins.datasets} of {count}"),
        ]
        for line in lines
    ]
    notes = [
        f"Error ratio: the geometric mean of the method’s error over that of {baseline}, with errors floored at one "
        "row’s worth. Below 1 is better."
        if with_ratios
        else f"For error ratios, name one of these methods with {option('baseline')}.",
        "Win rate: the share of the other methods that it beats on a data set, a tie counting half.",
        f"In brackets: {CONFIDENCE:.0%} bootstrap intervals over the data sets."
        if count >= FEWEST_DATASETS
        else f"Intervals need {FEWEST_DATASETS} data sets.",
    ]
    if any(line.wins.datasets < count for line in lines):
        notes.append(
            "A data set that a method lacks counts as 1 in its error ratio, and not at all in its other figures."
        )
    ratio = [f"Error ratio\nto {baseline}"] if with_ratios else []
    return Table(["Method", *ratio, "Win rate", "Mean rank", "Data sets"], rows, notes)


def _rank_test(board: Board, standings: Standings, count: int) -> list[Block]:
    """On the rows that have every data set, ranked among themselves."""
    complete = [row for row, own in standings_by_row(standings).items() if len(own) == count]
    if len(complete) < 3 or count < FEWEST_DATASETS:
        return []
    columns = [column.entries for column in board.columns if column.entries.get(complete[0]) in standings]
    ranks = np.column_stack([shared_ranks(np.array([cells[row].loss for row in complete])) for cells in columns])
    chance, difference = friedman(ranks), critical_difference(len(complete), count)
    finding = "they are not all alike" if chance < 1 - CONFIDENCE else "their ranks do not show that any differ"
    text = (
        f"Friedman’s test on the {len(complete)} methods that ran on all {count} data sets gives "
        f"{'p < 0.001' if chance < 0.001 else f'p = {chance:.2g}'}: {finding}. Two of their mean ranks differ clearly "
        f"if they are more than {difference:.1f} apart (Nemenyi)."
    )
    means = {board.rows[row]: float(mean) for row, mean in zip(complete, ranks.mean(axis=1), strict=True)}
    return [Paragraph(text), critical_difference_figure(means, difference, count)]
