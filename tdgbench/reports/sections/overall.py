"""The methods over all the data sets: error ratios, win rates and ranks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

import numpy as np

from tdgbench.analysis.questions import Question, question_of
from tdgbench.analysis.score_table import ALL_LATER, Board, Entry
from tdgbench.analysis.standings import Standings, ratios_to, standings_by_row
from tdgbench.lineup import CONSTANT
from tdgbench.options import option
from tdgbench.reports.blocks import Block, Cell, Figure, Output, Section, Table
from tdgbench.reports.figures.overall import RatedMethod, critical_difference_figure, ratio_figure
from tdgbench.reports.figures.scores import SHORTEST_SECONDS
from tdgbench.reports.figures.style import Looks, looks_of
from tdgbench.reports.sections.provenance import ROW_KEY, brief_conditions, key_notes, row_cell, row_key
from tdgbench.reports.sections.scores import NOT_RUN
from tdgbench.reports.sections.times import UPDATES_NOTE, timed_elsewhere
from tdgbench.stats.comparison import CONFIDENCE
from tdgbench.stats.overall import FEWEST_DATASETS, Estimate, Ratio, Tested, datasets_needed, win_rate
from tdgbench.stats.ranks import critical_difference, shared_ranks
from tdgbench.wording import counted

TITLE = "Over all the data sets"
WORSE = "!"
TEST = "Wilcoxon’s signed-rank test with Holm’s correction"
CSV_HEADER = (
    *("method", "datasets", "baseline", "error_ratio", "ratio_low", "ratio_high"),
    *("win_rate", "win_low", "win_high", "mean_rank", "cpu_seconds", "p", "verdict", "horizon", "over", "notes"),
)


Ratios = Mapping[Question, Mapping[str, Ratio]]  # then by row


@dataclass(frozen=True)
class Line:
    row: str
    name: Cell
    ratio: Ratio | None
    wins: Estimate
    rank: float
    seconds: float | None  # None for predictions that were handed in without their time

    @property
    def label(self) -> str:
        return self.name.text


def overall_output(
    board: Board,
    standings: Standings,
    views: Mapping[Question, Board],
    baseline: str,
    looks: Looks | None = None,
    *,
    draws_ranks: bool = True,
) -> Output:
    """Nothing, unless methods were compared on several data sets.

    Each of `views` gets a column of error ratios, and one holds the rows of `board`.
    """
    count = len({entry.first.dataset for entry in standings})
    if count < 2:
        return Output(Section(TITLE, []))
    judged, ratios = question_of(board), {question: ratios_to(baseline, view) for question, view in views.items()}
    lines = [_line(board, standings, row, ratios[judged].get(row)) for row in standings_by_row(standings)]
    # A ratio over fewer data sets is not comparable with the rest, so it comes last.
    lines.sort(key=lambda line: (-line.wins.datasets, line.ratio.value if line.ratio else np.inf, -line.wins.value))
    blocks: list[Block] = [_table(board, lines, ratios, baseline, count)]
    if any(line.seconds and line.ratio for line in lines):
        blocks.insert(0, _figure(board, lines, board.rows[baseline], count, looks or looks_of(board.entries)))
    if draws_ranks:
        blocks += rank_diagram(board, standings)
    return Output(Section(TITLE, blocks), "overall", _csv_rows(lines, ratios, judged, baseline), True)


def usual_seconds(entries: Iterable[Entry]) -> float | None:
    """Return the geometric mean of the cells' processor seconds for one run, or None if none was timed."""
    times = [entry.median_seconds() for entry in entries]
    known = [max(seconds, SHORTEST_SECONDS) for seconds in times if seconds is not None]
    return geometric_mean(known) if known else None


def question_text(question: Question) -> str:
    """Such as "2 periods ahead" or "worst period, 1 period ahead"."""
    when = "all later periods" if question.horizon == ALL_LATER else f"{counted(question.horizon or 1, 'period')} ahead"
    return f"worst period, {when}" if question.over == "worst" else when


def estimate_text(estimate: Estimate | None, form: str = ".2f") -> str:
    if estimate is None:
        return NOT_RUN
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:{form}}"
    if form == ".2f" and 0.001 < estimate.high - estimate.low < 0.02:  # Two decimals would hide so narrow an interval.
        form = ".3f"
    return f"{estimate.value:{form}}\n({estimate.low:{form}} to {estimate.high:{form}})"


def estimate_line(estimate: Estimate | None) -> str:
    """Return the estimate and its interval on one line, for a sentence."""
    return estimate_text(estimate).replace("\n", " ")


def p_text(p: float | None, equals: str = "") -> str:
    if p is None:
        return NOT_RUN
    return f"{equals}{p:.3f}" if p >= 0.001 else "< 0.001"


def ratio_cell(ratio: Tested | None, usual_count: int | None = None) -> Cell:
    """Return a ratio with its marks, and with its number of data sets if that is not the `usual_count`."""
    if ratio is None:
        return Cell(NOT_RUN)
    extent = "" if usual_count in (None, ratio.datasets) else f" on {ratio.datasets}"
    mark = WORSE if ratio.verdict == "worse" else ""
    return Cell(estimate_text(ratio) + extent, bold=ratio.verdict == "better", mark=mark)


def _verdict_note(baseline: str, contenders: int, datasets: int) -> str:
    """Return what the marks on error ratios mean, or why there can be none."""
    among = counted(contenders, "contender")
    if datasets < datasets_needed(contenders):
        return f"No ratio is marked as clear: among {among}, a verdict needs {datasets_needed(contenders)} data sets."
    return (
        f"Bold: clearly better than {baseline}. {WORSE}: clearly worse. That is by {TEST} for {among}, so an "
        "interval can exclude 1 and go unmarked."
    )


def _line(board: Board, standings: Standings, row: str, ratio: Ratio | None) -> Line:
    results = {entry: standing for entry, standing in standings.items() if entry.row == row}
    ranks, rivals = np.array([(standing.rank, standing.rivals) for standing in results.values()]).T
    return Line(row, row_cell(board, row), ratio, win_rate(ranks, rivals), fmean(ranks), usual_seconds(results))


def _csv_rows(lines: Sequence[Line], ratios: Ratios, judged: Question, baseline: str) -> list[Sequence[object]]:
    """The judged question's figures, and then each question's ratio."""

    def figures(ratio: Ratio | None) -> tuple[float | None, ...]:
        return (ratio.value, ratio.low, ratio.high, ratio.p) if ratio else (None,) * 4

    names = [q.over if q.over == "worst" or q.horizon == ALL_LATER else f"h{q.horizon}" for q in ratios]
    header = (*CSV_HEADER, *(f"{name}_{part}" for name in names for part in ("ratio", "low", "high", "p")))
    rows = [
        (
            *(line.row, line.wins.datasets, baseline if line.ratio else None, *figures(line.ratio)[:3]),
            *(line.wins.value, line.wins.low, line.wins.high, line.rank, line.seconds),
            *(figures(line.ratio)[3], line.ratio and line.ratio.verdict, judged.horizon or None, judged.over),
            " ".join(f"This row was {meaning}." for mark, meaning in ROW_KEY.items() if mark in line.name.mark),
            *(figure for own in ratios.values() for figure in figures(own.get(line.row))),
        )
        for line in lines
    ]
    return [header, *rows]


def _figure(board: Board, lines: Sequence[Line], baseline: str, count: int, looks: Looks) -> Figure:
    """The constant, where it is the worst, would squeeze all the others into a corner."""
    rated = {line: line.ratio for line in lines if line.ratio}
    worst, remark = max(rated, key=lambda line: rated[line].value), ""
    if worst.row == CONSTANT and any(line.seconds for line in rated if line is not worst):
        remark = f"{worst.label}, at {rated.pop(worst).value:.2f}, is left out."
    if (judged := question_of(board)) not in (Question(1), Question(ALL_LATER)):
        remark = f"{question_text(judged).capitalize()}. {remark}"
    if board.is_online:
        remark = f"{UPDATES_NOTE} {remark}"
    elsewhere = timed_elsewhere(board)
    methods = []
    for line, ratio in rated.items():
        label = line.label if line.wins.datasets == count else f"{line.label} ({line.wins.datasets} of {count})"
        look = looks[line.row]
        methods.append(RatedMethod(label, ratio, line.seconds, look, line.row in elsewhere, line.name.featured))
    return ratio_figure(methods, baseline, remark)


def _table(board: Board, lines: list[Line], ratios: Ratios, baseline_row: str, count: int) -> Table:
    judged, baseline = question_of(board), board.rows.get(baseline_row)
    ratios = ratios if any(line.ratio for line in lines) else {}
    rows: list[list[Cell | str]] = [
        [
            line.name,
            *(
                "1" if line.row == baseline_row else ratio_cell(column.get(line.row), line.wins.datasets)
                for column in ratios.values()
            ),
            *(estimate_text(line.wins, ".0%"), f"{line.rank:.1f}", f"{line.wins.datasets} of {count}"),
        ]
        for line in lines
    ]
    notes = [
        f"Error ratio: the geometric mean of the method’s error over that of {baseline}, with errors floored at one "
        "row’s worth. Below 1 is better."
        if ratios
        else f"For error ratios, name one of these methods with {option('baseline')}.",
        "Win rate: the share of the other methods that it beats on a data set, a tie counting half.",
        f"In brackets: {CONFIDENCE:.0%} intervals over the data sets, each on its own."
        if count >= FEWEST_DATASETS
        else f"Intervals need {FEWEST_DATASETS} data sets.",
    ]
    if ratios:
        notes.append(_verdict_note(baseline or baseline_row, len(ratios[judged]) - 1, count))
    if len(ratios) > 1 or judged not in (Question(1), Question(ALL_LATER)):
        notes.append(f"The order, the win rates and the ranks are for: {question_text(judged)}.")
    if any(line.wins.datasets < count for line in lines):
        notes.append("A method that lacks data sets has figures over its own alone, so do not rank it by them.")
    headings = [f"Error ratio\n{question_text(q) if len(ratios) > 1 else f'to {baseline}'}" for q in ratios]
    header = ["Method", *headings, "Win rate", "Mean rank", "Data sets"]
    caption = [*_caption(ratios, judged, baseline, count), *brief_conditions(board)]
    key = {WORSE: f"clearly worse than {baseline}"} | row_key(board)
    return Table(header, rows, [*notes, *key_notes(row_key(board))], caption=caption, key=key)


def _caption(ratios: Ratios, judged: Question, baseline: str | None, count: int) -> list[str]:
    sentences = []
    if ratios:
        sentences.append(f"Error ratio: the geometric mean of the error over that of {baseline}; lower is better.")
    sentences.append(f"Win rate: the share of methods beaten ({question_text(judged)}).")
    if count >= FEWEST_DATASETS:
        sentences.append(f"Brackets hold {CONFIDENCE:.0%} intervals over the data sets.")
    if ratios and count >= datasets_needed(len(ratios[judged]) - 1):
        sentences.append(f"Bold: clearly better than {baseline}, by {TEST}.")
    return sentences


def rank_diagram(board: Board, standings: Standings) -> list[Block]:
    """Returns the critical-difference diagram of the rows that have every data set, ranked among themselves."""
    count = len({entry.first.dataset for entry in standings})
    complete = [row for row, own in standings_by_row(standings).items() if len(own) == count]
    if len(complete) < 3 or count < FEWEST_DATASETS:
        return []
    columns = [column.entries for column in board.columns if column.entries.get(complete[0]) in standings]
    ranks = np.column_stack([shared_ranks(np.array([cells[row].loss for row in complete])) for cells in columns])
    means = {board.rows[row]: float(mean) for row, mean in zip(complete, ranks.mean(axis=1), strict=True)}
    return [critical_difference_figure(means, critical_difference(len(complete), count), count)]
